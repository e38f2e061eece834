"""`kpe mirror`"""

import signal
from contextlib import closing
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from streams import settings
from streams.cli import options
from streams.cli.terminal import counted, note

if TYPE_CHECKING:
    from prometheus_client import CollectorRegistry


@click.command()
@click.argument("database_url", default="sqlite:///kpe.db", envvar="KPE_DATABASE_URL")
@click.option("--once", is_flag=True, help="Stop when it has caught up.")
@options.setting("--table-prefix", default="kpe_", help="Starts the name of every table.")
@options.setting("--metrics", default="127.0.0.1:6067", metavar="HOST:PORT", help="Serves /metrics, unless --once.")
@settings.cluster
@settings.log_level
def mirror(
    database_url: str, once: bool, table_prefix: str, metrics: str, cluster: settings.Cluster, log_level: str
) -> None:
    """Keep SQL tables of articles, tags, links, stories and themes equal to the event topics.

    DATABASE_URL is sqlite:///kpe.db unless you give another, such as postgresql://USER@HOST/NAME. Put one that has
    a password in KPE_DATABASE_URL. It is safe to stop at any moment.
    """
    from streams import logs
    from streams.mirror.database import Database
    from streams.mirror.mirror import Mirror

    logs.configure(log_level)
    with closing(Database(database_url, cluster.prefix, table_prefix)) as database:
        running = Mirror(cluster, database)
        if once:
            running.run(once=True)
            progress = running.progress
            note(f"Mirrored {counted(progress.records - progress.skipped, 'event')}; skipped {progress.skipped:,}.")
            raise click.exceptions.Exit(1 if progress.skipped else 0)
        _serve_metrics(metrics, running.progress.registry)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            running.run(once=False)
        except KeyboardInterrupt:
            database.erase_old_pages()


def _serve_metrics(address: str, registry: CollectorRegistry) -> None:
    """If the default port is taken, as by a second mirror, this one does without."""
    import structlog
    from prometheus_client import start_http_server

    host, port = settings.host_and_port(address, "KPE_METRICS")
    try:
        start_http_server(port, host, registry)
    except OSError as error:
        message = f"cannot listen on {address} ({error.strerror}): choose another --metrics"
        if click.get_current_context().get_parameter_source("metrics") is not ParameterSource.DEFAULT:
            raise OSError(message) from None
        structlog.get_logger().warning("serving no metrics", cause=message)
