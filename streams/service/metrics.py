"""Every metric of a worker. Each label has a few values fixed in the code; none comes from an article."""

import time
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import Literal, get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    Info,
    ProcessCollector,
    Summary,
    disable_created_metrics,
)

from kpe_core.analysis import Document
from kpe_core.events import Event, KeyphrasesEvent
from kpe_core.linking.linker import Stats, Step

type Consumer = Literal["analyse", "link"]
type Stage = Literal["analyse", "link", "store", "publish"]

OUTCOMES = ("published", "corrected", "repeated", "superseded", "embargoed", "withdrawn", "refused")
EVENT_TYPES = {kind: kind.__struct_config__.tag for kind in get_args(Event.__value__)}
BUCKETS = (0.002, 0.005, 0.01, 0.02, 0.03, 0.05, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)


class Metrics:
    """Any thread may record. The linker's gauges are 0 on every other worker, so they can be summed."""

    def __init__(self, model_version: str) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        Info("kpe_model", "The model in use.", registry=registry).info({"version": model_version})

        def counter(name: str, text: str, label: str, values: Iterable[str]) -> Counter:
            family = Counter(name, text, [label], registry=registry)
            for value in values:  # `rate` misses the first step of a series that did not start at 0.
                family.labels(value)
            return family

        def gauge(name: str, text: str, *labels: str) -> Gauge:
            return Gauge(name, text, labels, registry=registry)

        self._records = counter("kpe_records_total", "Records finished.", "consumer", get_args(Consumer.__value__))
        self._articles = counter("kpe_articles_total", "Articles, by what became of them.", "outcome", OUTCOMES)
        self._events = counter("kpe_events_total", "Events that Kafka confirmed.", "type", EVENT_TYPES.values())
        self._dead_letters = counter("kpe_dead_letters_total", "Records refused.", "reason", ())
        self._stage = Histogram(
            "kpe_stage_duration_seconds", "Time for one batch.", ["stage"], buckets=BUCKETS, registry=registry
        )
        self._delay = Histogram(
            "kpe_delay_seconds", "From an input record's timestamp to its events.", buckets=BUCKETS, registry=registry
        )
        self._lag = gauge("kpe_consumer_lag_records", "Records waiting in this worker's partitions.", "consumer")

        self.ready = gauge("kpe_ready", "1 if /readyz says so.")
        self.store_up = gauge("kpe_store_up", "1 if the store answers, and takes the linker's writes.")
        self._linker = gauge("kpe_linker_active", "1 on the worker that is linking.")
        self._window = {
            "articles": gauge("kpe_window_articles", "Articles in the window."),
            "stories": gauge("kpe_window_stories", "Stories in the window."),
            "held": gauge("kpe_embargoed_articles", "Articles waiting for their embargo to end."),
            "stale": gauge("kpe_stale_articles", "Articles waiting to catch up with their story."),
            "indexed": gauge("kpe_index_articles", "Articles in the Annoy index."),
            "buffered": gauge("kpe_index_buffered_articles", "Articles newer than the index, searched exactly."),
        }
        self._index_built_at: float | None = None
        gauge("kpe_index_age_seconds", "Time since the index was built; 0 without one.").set_function(
            lambda: time.time() - self._index_built_at if self._index_built_at else 0
        )

        self._unknown = Summary("kpe_unknown_phrase_ratio", "An article's phrases new to the model.", registry=registry)
        self._empty = Summary("kpe_empty_result_ratio", "Articles given no keyphrase.", registry=registry)
        self._agreement = Summary(
            "kpe_tagger_agreement_ratio", "A story's top phrases that the tagger alone also chose.", registry=registry
        )
        for stage in get_args(Stage.__value__):
            self._stage.labels(stage)
        for consumer in get_args(Consumer.__value__):
            self._lag.labels(consumer)

    def timing(self, stage: Stage) -> AbstractContextManager[object]:
        """Times one batch: `with metrics.timing("link"): ...`"""
        return self._stage.labels(stage).time()

    def finished(self, consumer: Consumer, records: int) -> None:
        self._records.labels(consumer).inc(records)

    def lagging(self, consumer: Consumer, records: int) -> None:
        self._lag.labels(consumer).set(records)

    def refused(self, reason: str) -> None:
        self._articles.labels("refused").inc()
        self._dead_letters.labels(reason).inc()

    def linked(self, source: object, step: Step) -> None:
        """Record what the linker made of one input, once Kafka has confirmed the step's events."""
        for event in step.events:
            self._events.labels(EVENT_TYPES[type(event)]).inc()
        if not isinstance(source, Document):
            return
        self._articles.labels(step.outcome).inc()
        if step.agreement is not None:
            self._agreement.observe(step.agreement)
        if step.outcome in ("published", "corrected"):
            for event in step.events:
                if isinstance(event, KeyphrasesEvent) and event.article_id == source.article.id:
                    self._delay.observe(max(0, time.time() - source.article.received_at.timestamp()))
                    self._unknown.observe(source.unknown_share)
                    self._empty.observe(not event.keyphrases)

    def linking(self, stats: Stats | None) -> None:
        """Record the state of this worker's linker, or with None that it has none."""
        self._linker.set(stats is not None)
        self._index_built_at = stats.index_built_at if stats else None
        for name, gauge in self._window.items():
            gauge.set(getattr(stats, name) if stats else 0)
