"""`kpe serve`"""

from pathlib import Path

import click

from streams import settings
from streams.cli import options


@click.command()
@settings.cluster
@settings.redis
@settings.http
@options.field_map
@options.model
@options.house_words
@options.window
@options.setting(
    "--session-timeout",
    type=click.FloatRange(1, 30),
    default=10,
    help="Seconds of silence before Kafka gives a worker's share to the others.",
)
@click.option("--shrink-window", is_flag=True, help="Accept limits below those of the stored window.")
@options.setting(
    "--archive-days", type=click.IntRange(min=1), help="Delete the records of stories older than this from the archive."
)
@settings.log_level
def serve(
    cluster: settings.Cluster,
    redis_url: str,
    http: str,
    http_token: str | None,
    editors: dict[str, str],
    model_path: Path | None,
    keep_words: Path | None,
    block_words: Path | None,
    window_articles: int,
    window_days: int,
    session_timeout: float,
    shrink_window: bool,
    archive_days: int | None,
    log_level: str,
) -> None:
    """Run a worker and its HTTP port, until SIGTERM or Ctrl-C.

    Start as many as you need. All analyse, one links, and another takes over if it stops.
    """
    from kpe_core.linking.settings import LinkSettings
    from kpe_core.text.house_words import HouseWords
    from streams import logs
    from streams.redis_store import RedisStore
    from streams.service.previews import PreviewRelay
    from streams.service.worker import Worker, WorkerSettings
    from streams.web.access import Access

    logs.configure(log_level)
    words = HouseWords.read(keep_words, block_words)
    linking = LinkSettings(
        window_articles=window_articles, window_days=window_days, shrink_window=shrink_window, archive_days=archive_days
    )
    chosen = WorkerSettings(
        cluster, http, Access(http_token, editors), model_path, words, linking, options.chosen_map(), session_timeout
    )
    Worker(chosen, RedisStore(redis_url, cluster.prefix), PreviewRelay(redis_url, cluster.prefix)).run()
