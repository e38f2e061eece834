"""`kpe process`: the service's pipeline on a file, with no servers."""

import time
from collections.abc import Callable
from contextlib import closing, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from kpe_core.article import Article
from kpe_core.reading.files import Refusal
from streams.cli import options
from streams.cli.output import LastEvents, write_events
from streams.cli.progress import FileProgress
from streams.cli.terminal import counted, note

if TYPE_CHECKING:
    from kpe_core.analysis import Analyser, Document
    from kpe_core.text.house_words import HouseWords

type Line = tuple[int, Article]


@click.command()
@options.input_file
@click.option("--final", is_flag=True, help="Print only the last event of each subject, at the end.")
@options.model
@options.house_words
@options.window
@options.jobs
def process(
    file: BinaryIO,
    encoding: str,
    final: bool,
    model_path: Path | None,
    keep_words: Path | None,
    block_words: Path | None,
    window_articles: int,
    window_days: int,
    jobs: int,
) -> None:
    """Print the events that the service would publish for FILE, or standard input.

    It needs no servers and keeps nothing. A subject's last event is its final state.
    """
    from kpe_core.analysis import Analyser
    from kpe_core.linking.settings import LinkSettings
    from kpe_core.model.folder import Model
    from kpe_core.pipeline import Pipeline
    from kpe_core.text.house_words import HouseWords
    from streams.parallel import ordered_map

    started, words = time.perf_counter(), HouseWords.read(keep_words, block_words)
    settings = LinkSettings(window_articles=window_articles, window_days=window_days)
    model = Model.load(model_path)
    progress = FileProgress(file)
    lines = ((record.line, record.article) for record in progress.track(options.accepted_records(file, encoding)))
    analyse, build = partial(_analyse, Analyser(model, words)), partial(_worker, model_path, words)
    results = ordered_map(analyse, build, lines, jobs, size=lambda line: len(line[1].body))
    pipeline = Pipeline(model, settings, words)  # after any fork, or its counts would be copied page by page
    accepted = published = 0
    last = LastEvents()
    emit = last.add if final else write_events
    with closing(pipeline.linker), closing(results), progress.shown() if final else nullcontext():
        for chunk in results:
            for refusal in (result for result in chunk if isinstance(result, Refusal)):
                options.report_refusal(getattr(file, "name", "<stdin>"), refusal)
            documents = [result for result in chunk if not isinstance(result, Refusal)]
            emit(events := pipeline.link(*documents))
            accepted += len(documents)
            published += len(events)
            progress.advance(len(chunk))
        emit(events := pipeline.finish())
    for batch in last.batches():
        write_events(batch)

    stats = pipeline.linker.stats()
    note(
        f"{counted(accepted, 'record')} accepted, {options.refused_count():,} refused, "
        f"{stats.held:,} still under embargo; "
        f"{counted(stats.articles, 'article')} in {counted(stats.stories, 'story', 'stories')} in the window; "
        f"{counted(len(last) if final else published + len(events), 'event')} in {time.perf_counter() - started:.1f} s"
    )


def _analyse(analyser: Analyser, lines: list[Line]) -> list[Document | Refusal]:
    return [
        Refusal(line, "analysis_failed", f"the analysis raised {type(result).__name__}")
        if isinstance(result, Exception)
        else result
        for (line, _), result in zip(lines, analyser.attempt([article for _, article in lines]), strict=True)
    ]


def _worker(model_path: Path | None, words: HouseWords) -> Callable[[list[Line]], list[Document | Refusal]]:
    from kpe_core.analysis import Analyser
    from kpe_core.model.folder import Model

    return partial(_analyse, Analyser(Model.load(model_path), words))
