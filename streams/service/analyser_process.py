"""The analyser, in a process of its own: it gets the second core, and its crash does not take the worker along."""

import threading
import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec

from kpe_core.analysis import Analyser
from kpe_core.article import Article, RefusedError
from kpe_core.model.folder import Model
from kpe_core.reading.record import parse_record
from kpe_core.text.house_words import HouseWords
from streams.parallel import Mapper, WorkerProcess
from streams.service.kafka import Message
from streams.service.records import log_message
from streams.service.timestamps import Received
from streams.settings import Cluster

PATIENCE = 60
"""Seconds for one call. The longest article takes about one."""

type Results = list[Message | RefusedError]
"""For each article of one record, its message for the log, or why there is none."""


class AnalyserProcess:
    def __init__(self, cluster: Cluster, model_path: Path | None, words: HouseWords) -> None:
        self._build = partial(_build, cluster, model_path, words)
        self._process: WorkerProcess[Received, Results] | None = None

    def analyse(self, records: Sequence[Received]) -> list[Results]:
        """With no records, it shows that the process still answers."""
        # A record is blamed only if it brings down a healthy process by itself, twice.
        for _ in range(2 if len(records) == 1 else 1):
            self.start()
            try:
                return self._call(records)
            except ChildProcessError as error:
                cause = str(error)
        self.start()
        if len(records) == 1:
            return [[RefusedError("analysis_failed", cause)]]
        return [results for record in records for results in self.analyse([record])]

    def start(self) -> None:
        """Return once it has analysed an article, so that what fails later is the fault of its input."""
        if not self._process:
            self._process = WorkerProcess(self._build)
            self._call([])

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def _call(self, records: Sequence[Received]) -> list[Results]:
        assert self._process
        deadline = threading.Timer(PATIENCE, self._process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            self._process.submit(list(records))
            return self._process.result()
        except Exception as error:
            self.close()
            cause = str(error) if isinstance(error, ChildProcessError) else type(error).__name__
            late = deadline.finished.is_set()
            raise ChildProcessError(f"the analyser gave no answer in {PATIENCE} s" if late else cause) from None
        finally:
            deadline.cancel()


def crash_report(error: Exception) -> str:
    """Its type and place. Its own message is left out, as it may quote the article."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__} in {place.name}, {Path(place.filename).name} line {place.lineno}"


def _build(cluster: Cluster, model_path: Path | None, words: HouseWords) -> Mapper[Received, Results]:
    analyser = Analyser(Model.load(model_path), words)
    analyser(Article(id="warm-up", title="市営バスが減便へ"))
    return partial(_analyse, analyser, cluster)


def _analyse(analyser: Analyser, cluster: Cluster, records: list[Received]) -> list[Results]:
    read = list(map(_read, records))
    documents = iter(analyser.attempt([each for found in read for each in found if isinstance(each, Article)]))

    def result(found: Article | Exception) -> Message | RefusedError:
        outcome = next(documents) if isinstance(found, Article) else found
        if not isinstance(outcome, Exception):
            return log_message(cluster, outcome)
        return outcome if isinstance(outcome, RefusedError) else RefusedError("analysis_failed", crash_report(outcome))

    return [list(map(result, found)) for found in read]


def _read(record: Received) -> list[Article | Exception]:
    try:
        found = [parse_record(record.value, record.earliest)]
    except Exception as error:
        return [error]
    # Where the record's time is in doubt, the doubt goes against publishing.
    return [
        msgspec.structs.replace(each, received_at=record.latest)
        if isinstance(each, Article) and (each.status != "usable" or each.embargo_until)
        else each
        for each in found
    ]
