"""Why a worker is not ready, and the one log line that says so."""

import structlog

from kpe_core.linking.journal import StateLostError
from streams.redis_store import FencedError, StoreSettingError, StoreUnavailableError
from streams.service.linking import ReloadError
from streams.service.metrics import Metrics

EXPECTED = OSError, ValueError, FencedError, ReloadError, StateLostError
"""Failures whose message is the whole story. Any other is logged with its traceback."""

log = structlog.get_logger()


class Health:
    """Each part of the worker reports its own trouble, or None. For the event loop's thread."""

    def __init__(self, metrics: Metrics) -> None:
        self._metrics = metrics
        self._troubles: dict[str, Exception | str] = {}

    @property
    def reasons(self) -> dict[str, str]:
        return {
            part: str(trouble) if isinstance(trouble, (str, *EXPECTED)) else type(trouble).__name__
            for part, trouble in self._troubles.items()
        }

    def failing(self, part: str) -> bool:
        return isinstance(self._troubles.get(part), Exception)

    def report(self, part: str, trouble: Exception | str | None) -> None:
        """A string is a passing state, such as loading."""
        # An outage is logged once, however many parts meet it and however often they try.
        if isinstance(trouble, Exception) and type(trouble) not in map(type, self._troubles.values()):
            if isinstance(trouble, EXPECTED):
                log.error("not ready; trying again", part=part, cause=str(trouble))
            else:
                log.error("not ready; trying again", part=part, exc_info=trouble)
        if trouble:
            self._troubles[part] = trouble
        elif self._troubles.pop(part, None) and not self._troubles:
            log.info("ready")
        self._metrics.ready.set(not self._troubles)
        self._metrics.store_up.set(
            not any(isinstance(cause, StoreUnavailableError | StoreSettingError) for cause in self._troubles.values())
        )
