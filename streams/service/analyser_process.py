"""The analyser, in a process of its own: it gets the second core, and its crash does not take the worker along."""

import threading
import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from kpe_core.analysis import Analyser
from kpe_core.article import Article
from kpe_core.model.folder import Model
from kpe_core.reading.mapping import FieldMap
from kpe_core.reading.messages import Record, read_message
from kpe_core.text.house_words import HouseWords
from streams.parallel import Mapper, WorkerProcess
from streams.service.dead_letters import Refused
from streams.service.kafka import Message
from streams.service.records import log_message
from streams.service.timestamps import Received
from streams.settings import Cluster

PATIENCE = 60
"""Seconds for one call. The longest article takes about one."""


class Analysed(NamedTuple):
    article_id: str
    message: Message
    """For the log."""


class Job(NamedTuple):
    record: Received
    failure: str | None = None
    """If given, the record is only read, and its articles are refused with this cause."""


type Results = list[Analysed | Refused]
"""One for each article of a record."""


class AnalyserProcess:
    def __init__(self, cluster: Cluster, model_path: Path | None, words: HouseWords, field_map: FieldMap) -> None:
        self._build = partial(_build, cluster, model_path, words, field_map)
        self._process: WorkerProcess[Job, Results] | None = None

    def analyse(self, records: Sequence[Received]) -> list[Results]:
        """With no records, it shows that the process still answers."""
        # A record is blamed only if it brings down a healthy process by itself, twice.
        for _ in range(2 if len(records) == 1 else 1):
            self.start()
            try:
                return self._call([Job(record) for record in records])
            except ChildProcessError as error:
                cause = str(error)
        self.start()
        if len(records) != 1:
            return [results for record in records for results in self.analyse([record])]
        try:
            return self._call([Job(records[0], cause)])
        except ChildProcessError:
            return [[Refused("analysis_failed", cause, None)]]

    def start(self) -> None:
        """Return once it has analysed an article, so that what fails later is the fault of its input."""
        if not self._process:
            self._process = WorkerProcess(self._build)
            self._call([])

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

    def _call(self, jobs: list[Job]) -> list[Results]:
        assert self._process
        deadline = threading.Timer(PATIENCE, self._process.kill)
        deadline.daemon = True
        deadline.start()
        try:
            self._process.submit(jobs)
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


def _build(cluster: Cluster, model_path: Path | None, words: HouseWords, field_map: FieldMap) -> Mapper[Job, Results]:
    analyser = Analyser(Model.load(model_path), words)
    analyser(Article(id="warm-up", title="市営バスが減便へ"))

    def analyse(jobs: list[Job]) -> list[Results]:
        read = [_read(job, field_map) for job in jobs]
        documents = iter(analyser.attempt([each for found in read for each in found if isinstance(each, Article)]))

        def result(article: Article) -> Analysed | Refused:
            if isinstance(document := next(documents), Exception):
                return Refused("analysis_failed", crash_report(document), article.id)
            return Analysed(article.id, log_message(cluster, document))

        return [[result(each) if isinstance(each, Article) else each for each in found] for found in read]

    return analyse


def _read(job: Job, field_map: FieldMap) -> list[Article | Refused]:
    try:
        items = read_message(job.record.value, job.record.earliest, field_map)
    except Exception as error:
        return [Refused("analysis_failed", crash_report(error), None)]
    return [
        _to_analyse(item.article, job)
        if isinstance(item, Record)
        else Refused(item.reason, item.message, item.article_id)
        for item in items
    ]


def _to_analyse(article: Article, job: Job) -> Article | Refused:
    if job.failure:
        return Refused("analysis_failed", job.failure, article.id)
    if job.record.latest == job.record.earliest or article.is_public():
        return article
    return msgspec.structs.replace(article, received_at=job.record.latest)  # The doubt goes against publishing.
