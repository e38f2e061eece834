"""`kpe`, perhaps with a fault patched in. The analyser's process imports this too, and so gets the same.

FAULT is empty, `poison`, `hang`, or `SIGNAL before|after N MODULE:CLASS.METHOD`: the process sends itself that signal
at the Nth call that has work to do.
"""

import os
import pkgutil
import signal
import threading
from itertools import count

from kpe_core.linking.storage.rows import RECORDS
from kpe_core.linking.storage.store import Changes
from streams.cli import main
from streams.service.kafka import Message


def poison():
    """An article's id says how it brings which stage down."""
    from kpe_core.analysis import Analyser, Document
    from kpe_core.linking.linker import Linker

    analyse, apply = Analyser.from_tokens, Linker.apply

    def analysing(self, tokens):
        for article in tokens.articles:
            if article.id == "raises":
                raise KeyError(article.body)
            if article.id == "dies":
                os.kill(os.getpid(), signal.SIGKILL)
        return analyse(self, tokens)

    def linking(self, item, position, now, **options):
        step = apply(self, item, position, now, **options)  # First, so that the linker's memory is spoilt.
        if getattr(item, "article_id", None) == "unreleasable":
            raise KeyError(item.article_id)
        if isinstance(item, Document) and item.article.id == "unlinkable":
            raise KeyError(item.article.body)
        return step

    Analyser.from_tokens, Linker.apply = analysing, linking


def hang():
    """The linker never returns from publishing an event."""
    from streams.service.kafka import FencedSender

    FencedSender.send = lambda _, messages: threading.Event().wait() if has_articles(messages) else [0] * len(messages)


def has_articles(work):
    """Whether a batch, a commit or a list of messages is about articles, and not just the writer's own bookkeeping."""
    if isinstance(work, Changes):
        return work.rows.get(RECORDS)
    records = getattr(work, "records", work)
    return any(not (isinstance(it, Message) and it.topic.endswith(".log") and it.offset < 0) for it in records)


def signal_at(name, when, number, target):
    owner, method = target.rsplit(".", 1)
    owner, calls = pkgutil.resolve_name(owner), count(1)
    original = getattr(owner, method)

    def patched(self, work, *rest):
        due = has_articles(work) and next(calls) == int(number)
        if due and when == "before":
            os.kill(os.getpid(), signal.Signals[name])
        result = original(self, work, *rest)
        if due and when == "after":
            os.kill(os.getpid(), signal.Signals[name])
        return result

    setattr(owner, method, patched)


if (fault := os.environ["FAULT"]) == "poison":
    poison()
elif fault == "hang":
    hang()
elif fault:
    signal_at(*fault.split())


def die_with_owner():
    """The harness holds the other end of standard input, which closes however it ends."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    threading.Thread(target=die_with_owner, daemon=True).start()
    main(prog_name="kpe")
