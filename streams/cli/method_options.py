"""Flags that `kpe extract` and `kpe evaluate` share."""

from collections.abc import Iterable
from typing import BinaryIO

import click

from kpe_core.article import Article
from streams.cli.options import F, accepted_records, setting


def parameters(command: F) -> F:
    """Pass `parameters`, by name."""
    summary = "Set a method's parameter, such as window=5. May be repeated."
    return setting("--set", "parameters", metavar="NAME=VALUE", multiple=True, callback=by_name, help=summary)(command)


def corpus(command: F) -> F:
    """Pass `corpus`, for `read_corpus`."""
    summary = "Articles to take word counts, neighbours and stories from, in place of FILE."
    return setting("--corpus", type=click.File("rb"), metavar="FILE", help=summary)(command)


def by_name(_: click.Context, __: click.Parameter, assignments: Iterable[str]) -> dict[str, str]:
    values = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise click.BadParameter(f"{assignment!r} is not NAME=VALUE")
        values[name.replace("-", "_")] = value
    return values


def file_name(file: BinaryIO) -> str:
    return getattr(file, "name", "<stdin>")


def read_corpus(file: BinaryIO | None, encoding: str) -> list[Article] | None:
    if file is None:
        return None
    if not (articles := [record.article for record in accepted_records(file, encoding)]):
        raise ValueError(f"the corpus {file_name(file)} has no articles")
    return articles
