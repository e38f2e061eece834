"""`kpe tail`"""

import time
from contextlib import suppress

import click

from streams import settings
from streams.cli.output import write_events


@click.command()
@click.option("--from-beginning", is_flag=True, help="Start with the events that the topics already hold.")
@click.option("--idle-exit", type=click.FloatRange(min=0), metavar="SECONDS", help="Stop after this long with none.")
@settings.cluster
def tail(from_beginning: bool, idle_exit: float | None, cluster: settings.Cluster) -> None:
    """Print the events as they are published, until Ctrl-C."""
    from streams.service import clients

    idle_since = None
    with suppress(KeyboardInterrupt):
        for events in clients.events(cluster, from_beginning=from_beginning):
            write_events(events)
            if events or idle_since is None:
                idle_since = time.monotonic()
            elif idle_exit is not None and time.monotonic() - idle_since >= idle_exit:
                return
