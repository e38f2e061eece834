"""The `kpe` command. A subcommand's module is imported only when it is called, so that help is instant."""

import atexit
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from streams.cli.terminal import safe

COMMANDS = {
    "demo": ("demo", "Try kpe on sample news, with no servers to set up."),
    "serve": ("serve", "Run the worker and its HTTP port."),
    "publish": ("publish", "Send articles to the input topic."),
    "poll": ("poll", "Publish what is new or changed in RSS and Atom feeds."),
    "mirror": ("mirror", "Keep SQL tables equal to the event topics."),
    "tail": ("tail", "Print the events as they are published."),
    "process": ("process", "Print the events that the service would publish."),
    "extract": ("extract", "Print each article's keyphrases, by one method."),
    "evaluate": ("evaluate", "Compare methods on labelled articles."),
    "train": ("train", "Build a model from your own archive."),
    "status": ("status", "Say what became of an article."),
    "dead-letters": ("dead_letters", "Show refused records, or send them in again."),
    "order": ("order", "Give, list, undo or export editors' orders."),
    "unlink": ("editing", "Keep two articles out of each other's related lists."),
    "detach": ("editing", "Take an article out of its story."),
    "block": ("editing", "Never publish a phrase."),
}
"""Each command's module, and its line in the help."""

REFUSED = "kpe.refused"
"""Where the click context counts refused records."""


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"streams.cli.{COMMANDS[cmd_name][0]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_"))
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def main(self, *args: Any, **kwargs: Any) -> Any:
        for stream in sys.stdout, sys.stderr:
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        # The matrices are too small to share out, and BLAS's idle threads would spin on the analyser's core.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        gc.set_threshold(50_000)  # By default, each few batches of events would set off a walk of the whole window.
        return super().main(*args, **kwargs)

    def invoke(self, ctx: click.Context) -> None:
        try:
            super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly on this
        except (ValueError, OSError) as error:
            raise click.ClickException(safe(str(error))) from error
        if ctx.meta.get(REFUSED):
            ctx.exit(1)


@atexit.register
def _spare_the_last_collections() -> None:
    """They free only what the exit would. But without them, torch's extensions print pages of supposed leaks."""
    if "torch" not in sys.modules:
        gc.freeze()


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="kpe")
def main() -> None:
    """Shared keyphrases, stories and related articles for a stream of Japanese news."""
