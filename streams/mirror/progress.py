"""How far the mirror is: as metrics, and as a bar on a terminal or else a log line."""

import time
from typing import Never

import structlog
from prometheus_client import CollectorRegistry, Counter, Gauge, ProcessCollector, disable_created_metrics
from tqdm import tqdm

LOG_SECONDS = 10

log = structlog.get_logger()


class Progress:
    def __init__(self) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._records = Counter("kpe_mirror_records_total", "Records committed to the database.", registry=registry)
        self._skipped = Counter("kpe_mirror_skipped_total", "Records that were no event.", registry=registry)
        self._lag = Gauge("kpe_mirror_lag_records", "Offsets that the tables are behind the topics.", registry=registry)
        Gauge(
            "kpe_mirror_lag_seconds", "Time since the tables were last known to equal the topics.", registry=registry
        ).set_function(lambda: time.monotonic() - self._equal_at)
        self.records = self.skipped = 0
        self._equal_at = time.monotonic()
        self._logged_at = -float(LOG_SECONDS)
        self._bar: tqdm[Never] | None = None
        self._is_catching_up = True

    def committed(self, records: int, skipped: int) -> None:
        self.records, self.skipped = self.records + records, self.skipped + skipped
        self._records.inc(records)
        self._skipped.inc(skipped)

    def behind(self, lag: int, as_of: float) -> None:
        """Record how many offsets are left of those that the topics had at this `time.monotonic()`."""
        self._lag.set(lag)
        if not lag:
            self._equal_at = as_of
            self.close()
            if self._is_catching_up:
                log.info("caught up", records=self.records)
            self._is_catching_up = False
        elif self._is_catching_up or time.monotonic() - self._equal_at > LOG_SECONDS:
            self._is_catching_up = True
            self._show(lag)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None

    def _show(self, lag: int) -> None:
        if self._bar is None:  # It is disabled away from a terminal.
            self._bar = tqdm(total=lag, desc="Catching up", unit=" records", leave=False, disable=None)
        if not self._bar.disable:
            self._bar.total = max(self._bar.total or 0, self._bar.n + lag)
            self._bar.update(self._bar.total - lag - self._bar.n)
        elif time.monotonic() - self._logged_at >= LOG_SECONDS:
            self._logged_at = time.monotonic()
            log.info("catching up", records=self.records, lag=lag)
