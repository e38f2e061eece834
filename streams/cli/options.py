"""Flags that several commands share, and the reading of their FILE."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import click

from kpe_core.reading.encodings import codec_for
from kpe_core.reading.files import Record, Refusal, read_records
from kpe_core.reading.mapping import NO_MAP, FieldMap
from streams.cli import REFUSED
from streams.cli.terminal import note

F = TypeVar("F", bound=Callable[..., Any])
_MAP = "kpe.map"


def setting(flag: str, *names: str, **attributes: Any) -> Callable[[F], F]:
    """A click option that is also a variable: `--window-days` is KPE_WINDOW_DAYS."""
    variable = "KPE_" + flag.removeprefix("--").replace("-", "_").upper()
    usual: dict[str, Any] = {"envvar": variable, "show_envvar": True, "show_default": True}
    return click.option(flag, *names, **usual | attributes)


def model[F: Callable[..., Any]](command: F) -> F:
    """Pass `model_path`, for `Model.load`."""
    folder = click.Path(exists=True, file_okay=False, path_type=Path)
    summary = "A folder from `kpe train`, in place of the bundled model."
    return setting("--model", "model_path", type=folder, help=summary)(command)


def house_words[F: Callable[..., Any]](command: F) -> F:
    """Pass `keep_words` and `block_words`, for `HouseWords.read`."""
    file = click.Path(exists=True, dir_okay=False, path_type=Path)
    keep = setting("--keep-words", type=file, help="Phrases to keep whole, one a line.")
    block = setting("--block-words", type=file, help="Phrases never to publish, one a line.")
    return keep(block(command))


def window[F: Callable[..., Any]](command: F) -> F:
    """Pass `window_articles` and `window_days`, for `LinkSettings`."""
    from kpe_core.linking.settings import LinkSettings

    usual, positive = LinkSettings(), click.IntRange(min=1)
    articles = setting("--window-articles", type=positive, default=usual.window_articles, help="Most articles kept.")
    days = setting("--window-days", type=positive, default=usual.window_days, help="Most days of news kept.")
    return articles(days(command))


def jobs[F: Callable[..., Any]](command: F) -> F:
    """Pass `jobs`, for `ordered_map`."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    summary = "Processes to work in. The output does not depend on it."
    return setting("--jobs", "-j", type=click.IntRange(min=1), default=min(cores, 4), help=summary)(command)


def encoding[F: Callable[..., Any]](command: F) -> F:
    """Pass `encoding`, for `accepted_records`, and take `--map`."""
    summary = "The encoding of FILE, such as shift_jis or utf-16, unless it is XML that declares its own."
    return setting("--encoding", type=codec_for, metavar="NAME", default="utf-8", help=summary)(field_map(command))


def field_map[F: Callable[..., Any]](command: F) -> F:
    """Take `--map`, for `chosen_map`."""
    summary = "Take a field from a JMESPath expression, such as title=after.headline. May be repeated."
    kind = _Assignment()
    return setting("--map", type=kind, multiple=True, expose_value=False, callback=_keep_map, help=summary)(command)


class _Assignment(click.types.StringParamType):
    name = "FIELD=EXPRESSION"
    envvar_list_splitter = ";"  # an expression may have spaces


def _keep_map(context: click.Context, _: click.Parameter, assignments: tuple[str, ...]) -> None:
    try:
        context.meta[_MAP] = FieldMap.parse(filter(str.strip, assignments))
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def chosen_map() -> FieldMap:
    """What `--map` said for the running command."""
    chosen: FieldMap = click.get_current_context().meta.get(_MAP, NO_MAP)
    return chosen


def input_file[F: Callable[..., Any]](command: F) -> F:
    """Pass `file`, which is standard input unless one is named, and `encoding`."""
    return click.argument("file", type=click.File("rb"), default="-")(encoding(command))


def accepted_records(file: BinaryIO, encoding: str) -> Iterator[Record]:
    """The good records of a file, as they come. The others are reported, and the command then exits with 1."""
    context = click.get_current_context()  # now, as the records may be drawn from another thread
    name, mapping = getattr(file, "name", "<stdin>"), chosen_map()
    # Python aborts if it exits while such a thread waits on a buffered stream, holding its lock.
    unbuffered = getattr(file, "raw", file)

    def records() -> Iterator[Record]:
        for item in read_records(unbuffered, encoding, mapping):
            if isinstance(item, Record):
                yield item
            else:
                with context.scope(cleanup=False):
                    report_refusal(name, item)

    return records()


def report_refusal(file_name: str, refusal: Refusal) -> None:
    click.get_current_context().meta[REFUSED] = refused_count() + 1
    note(f"{file_name}: {refusal}")


def refused_count() -> int:
    count: int = click.get_current_context().meta.get(REFUSED, 0)
    return count
