"""Text on its way to a terminal, which must show it and not obey it."""

import re

import click

_COMMANDING = re.compile("[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    """One line, with its control and text-direction characters spelt out."""
    return _COMMANDING.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def note(message: str) -> None:
    """Write a line of progress or a summary to standard error."""
    click.echo(safe(message), err=True)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
