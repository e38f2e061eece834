"""`kpe extract`: each article's keyphrases, by one method."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import click
from click.core import ParameterSource

from kpe_core.article import Article
from kpe_core.events import KeyphrasesEvent
from kpe_core.extractor import Extractor
from kpe_core.linking.boilerplate import MEMORY, without_boilerplate
from kpe_core.methods.parameters import fields_of
from kpe_core.methods.registry import METHODS, method_named
from kpe_core.model.folder import Model
from kpe_core.reading.objects import as_article
from kpe_core.text.house_words import HouseWords
from streams.cli import method_options, options
from streams.cli.output import write_events
from streams.cli.terminal import counted, note
from streams.parallel import ordered_map

type Numbered = tuple[int, Article]

_PARAMETERS = "\b\nThe methods, and what --set takes for each:\n" + "\n".join(
    f"  {name:<18} {', '.join(fields_of(method)) or '-'}" for name, method in METHODS.items()
)


@click.command(epilog=_PARAMETERS)
@options.input_file
@click.option("--text", help="A text to read in place of FILE.")
@options.setting("--method", "-m", type=click.Choice(list(METHODS)), metavar="NAME", default="tags", help="See below.")
@options.setting("--top-k", "-k", type=click.IntRange(min=1), default=10, help="Most phrases an article gets.")
@method_options.parameters
@options.setting("--keep-nested", is_flag=True, help="List a phrase even if it contains, or is part of, a better one.")
@method_options.corpus
@options.model
@options.house_words
@options.jobs
def extract(
    file: BinaryIO,
    encoding: str,
    text: str | None,
    method: str,
    parameters: dict[str, str],
    corpus: BinaryIO | None,
    model_path: Path | None,
    keep_words: Path | None,
    block_words: Path | None,
    jobs: int,
    **listing: Any,
) -> None:
    """Print one `keyphrases` event for each article of FILE, by one method.

    Events come as the articles do, unless the method must first read all of FILE as its corpus.
    """
    if text is not None and click.get_current_context().get_parameter_source("file") != ParameterSource.DEFAULT:
        raise click.UsageError("give FILE or --text, not both")
    try:
        needs_corpus = method_named(method, parameters).needs_corpus
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    reference = method_options.read_corpus(corpus, encoding) if needs_corpus else None
    arguments = {"corpus": reference, "words": HouseWords.read(keep_words, block_words), **listing, **parameters}
    build = partial(_Events, method, model_path, arguments)
    events = build()

    articles: Iterable[Article]
    if text is None:
        articles = (record.article for record in options.accepted_records(file, encoding))
        # From a pipe, an article's event must not wait for the next article.
        articles = without_boilerplate(articles, ahead=MEMORY // 2 if file.seekable() else 0)
    else:
        articles, jobs = [as_article(text.encode(errors="surrogateescape").decode())], 1
    if events.extractor.learns_from_input:
        articles, jobs = list(articles), 1  # a worker would have to read the corpus all over again
        events.extractor = events.extractor.among(articles)
    for chunk in ordered_map(events, build, _numbered(articles), jobs, size=lambda item: len(item[1].body)):
        write_events(chunk)


def _numbered(articles: Iterable[Article]) -> Iterator[Numbered]:
    """Number the articles. One under embargo is left out, id and all, and retracts any version already printed."""
    printed, held = set(), 0
    for number, article in enumerate(articles, 1):
        if article.status != "usable" or article.is_public():
            printed.add(article.id)
            yield number, article
        else:
            held += 1
            if article.id in printed:
                yield number, Article(id=article.id, status="withheld")
    if held:
        note(f"Left out {counted(held, 'article')} under embargo or dated in the future.")


class _Events:
    """Turns articles into their events. An article's number in the file is its revision, so a later line wins."""

    def __init__(self, method: str, model_path: Path | None, arguments: dict[str, Any]) -> None:
        is_learnt = method in ("tags", "bigru-crf")
        model = Model.load(model_path) if model_path or is_learnt else None
        self.extractor = Extractor(method, model=model, **arguments)
        self._made_by = model.version if model and is_learnt else method

    def __call__(self, numbered: list[Numbered]) -> list[KeyphrasesEvent]:
        found = self.extractor.extract_each([article for _, article in numbered])
        return [
            KeyphrasesEvent(article.id, number, None, self._made_by, article.status != "usable", phrases)
            for (number, article), phrases in zip(numbered, found, strict=True)
        ]
