"""The analyser, in a process of its own: it gets the second core, and its crash does not take the worker along."""

import multiprocessing
import signal
import traceback
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path

from kpe_core.analysis import Analyser
from kpe_core.article import Article, RefusedError
from kpe_core.model.folder import Model
from kpe_core.reading.record import parse_record
from kpe_core.text.house_words import HouseWords
from streams.service.kafka import Message
from streams.service.records import log_message
from streams.settings import Cluster

PATIENCE = 60
"""Seconds for one call. The longest article takes about one."""
_EPOCH, _LAST = datetime(1970, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


class AnalyserUnavailableError(ChildProcessError):
    """The process died or hung."""


class AnalyserProcess:
    def __init__(self, cluster: Cluster, model_path: Path | None, words: HouseWords) -> None:
        self._arguments = cluster, model_path, words
        self._running: tuple[BaseProcess, Connection] | None = None

    def analyse(self, records: Sequence[Message]) -> list[Message | RefusedError]:
        """The log's message for each record, or why there is none."""
        # A record is blamed only if it brings down a healthy process by itself, twice.
        for _ in range(1 if len(records) > 1 else 2):
            self.start()
            try:
                return self._call(records)
            except AnalyserUnavailableError as error:
                cause = str(error)
        self.start()
        if len(records) > 1:
            return [result for record in records for result in self.analyse([record])]
        return [RefusedError("analysis_failed", cause)]

    def start(self) -> None:
        """Return once it has analysed an article, so that what fails later is the fault of its input."""
        if not self._running:
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, *self._arguments), name="analyser", daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
            self._call([])

    def close(self) -> int | None:
        if not self._running:
            return None
        (process, pipe), self._running = self._running, None
        pipe.close()
        process.kill()
        process.join()
        return process.exitcode

    def _call(self, records: Sequence[Message]) -> list[Message | RefusedError]:
        assert self._running
        _, pipe = self._running
        try:
            pipe.send(records)
            if pipe.poll(PATIENCE):
                results: list[Message | RefusedError] = pipe.recv()
                return results
        except EOFError, OSError:
            raise AnalyserUnavailableError(f"the analyser's process ended with status {self.close()}") from None
        self.close()
        raise AnalyserUnavailableError(f"the analyser gave no answer in {PATIENCE} s")


def crash_report(error: Exception) -> str:
    """Its type and place. Its own message is left out, as it may quote the article."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {place.name}, {Path(place.filename).name} line {place.lineno}"


def _serve(pipe: Connection, cluster: Cluster, model_path: Path | None, words: HouseWords) -> None:
    for name in signal.SIGINT, signal.SIGTERM:  # The worker needs it to drain. It ends when the pipe closes.
        signal.signal(name, signal.SIG_IGN)
    analyser = Analyser(Model.load(model_path), words)
    analyser(Article(id="warm-up", title="市営バスが減便へ"))

    try:
        while True:
            pipe.send(_analyse(analyser, cluster, pipe.recv()))
    except EOFError, OSError:
        return


def _analyse(analyser: Analyser, cluster: Cluster, records: Sequence[Message]) -> list[Message | RefusedError]:
    parsed = list(map(_parse, records))
    documents = iter(analyser.attempt([each for each in parsed if isinstance(each, Article)]))
    results = (next(documents) if isinstance(each, Article) else each for each in parsed)
    return [_refusal(each) if isinstance(each, Exception) else log_message(cluster, each) for each in results]


def _parse(record: Message) -> Article | Exception:
    try:
        return parse_record(record.value, _received_at(record))
    except Exception as error:
        return error


def _refusal(error: Exception) -> RefusedError:
    return error if isinstance(error, RefusedError) else RefusedError("analysis_failed", crash_report(error))


def _received_at(record: Message) -> datetime:
    if not 0 <= record.timestamp < _LAST.timestamp() * 1000:
        raise RefusedError("invalid_time", "the record's Kafka timestamp is not a time in milliseconds")
    return _EPOCH + timedelta(milliseconds=record.timestamp)
