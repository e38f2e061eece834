"""Why a worker is not ready, and the one log line that says so."""

import time

import structlog

from kpe_core.linking.storage.state import StateLostError
from streams.redis_store import FencedError, StoreSettingError, StoreUnavailableError
from streams.service.linking import ReloadError
from streams.service.metrics import Metrics

EXPECTED = OSError, ValueError, FencedError, ReloadError, StateLostError
"""Failures whose message is the whole story. Any other is logged with its traceback."""
STALL = 10
"""Seconds without a report before a part counts as stuck. One at work reports at least every second, even if idle."""
LONG_WAIT = 60
"""Seconds in one passing state before it is logged."""

log = structlog.get_logger()


class Health:
    """Each part of the worker reports its own trouble, or None. For the event loop's thread."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self.reasons: dict[str, str] = {}
        # Not the exceptions themselves, whose tracebacks would keep a discarded window in memory.
        self.failures: dict[str, type[Exception]] = {}
        self._reported_at: dict[str, float] = {}

    def check_for_stalls(self) -> None:
        """Report for the parts that have fallen silent, since one that hangs cannot say so."""
        for part, reported_at in list(self._reported_at.items()):
            state = self.reasons.get(part)
            if part not in self.failures and time.monotonic() - reported_at > (LONG_WAIT if state else STALL):
                state = state or f"no progress for over {STALL} s"
                log.warning("still waiting", part=part, state=state)
                self.report(part, state)

    def report(self, part: str, trouble: Exception | str | None) -> None:
        """A string is a passing state, such as loading."""
        self._reported_at[part] = time.monotonic()
        if isinstance(trouble, Exception):
            expected = isinstance(trouble, EXPECTED)
            cause = str(trouble) if expected else type(trouble).__name__
            if type(trouble) not in self.failures.values():  # Once, however many parts meet it, and however often.
                log.error("not ready; trying again", part=part, cause=cause, exc_info=not expected and trouble)
            self.failures[part], trouble = type(trouble), cause
        else:
            self.failures.pop(part, None)
        if trouble:
            self.reasons[part] = trouble
        elif self.reasons.pop(part, None) and not self.reasons:
            log.info("ready")
        self._metrics.ready.set(not self.reasons)
        self._metrics.store_up.set({StoreUnavailableError, StoreSettingError}.isdisjoint(self.failures.values()))
