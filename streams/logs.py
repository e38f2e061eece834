"""Logs on standard error: one JSON object a line, or readable text on a terminal.

Log with `structlog.get_logger().info("article refused", article_id=...)`. What comes from outside goes in a field,
where it is escaped, and an article's text goes nowhere.
"""

import logging
import sys
import threading
from collections.abc import MutableMapping

import structlog
from cachetools import TTLCache
from structlog.typing import Processor

REPEAT_SECONDS = 60


class _LibraryNoise(logging.Filter):
    """Lets each warning of a library through once a minute. In an outage, aiokafka logs every 100 ms."""

    def __init__(self) -> None:
        self._seen: MutableMapping[tuple[str, int], bool] = TTLCache(maxsize=1000, ttl=REPEAT_SECONDS)
        self._lock = threading.Lock()

    def filter(self, record: logging.LogRecord) -> bool:
        if isinstance(record.msg, dict):  # How structlog hands over our own.
            return True
        place = record.pathname, record.lineno
        with self._lock:
            if record.levelno < logging.WARNING or place in self._seen:
                return False
            self._seen[place] = True
        return True


def configure(level: str = "info") -> None:
    """Take over the process's logging. At "debug", Faust and aiokafka are heard too, down to their "info"."""
    number = logging.getLevelNamesMapping()[level.upper()]
    common: list[Processor] = [structlog.stdlib.add_log_level, structlog.processors.TimeStamper("iso")]
    render: list[Processor]
    # Both show tracebacks without local variables, which would hold articles and passwords.
    if sys.stderr.isatty():
        render = [
            structlog.dev.ConsoleRenderer(repr_native_str=True, exception_formatter=structlog.dev.plain_traceback)
        ]
    else:
        render = [structlog.processors.format_exc_info, structlog.processors.JSONRenderer(ensure_ascii=False)]
    structlog.configure(
        processors=[*common, structlog.stdlib.ProcessorFormatter.wrap_for_formatter],
        wrapper_class=structlog.make_filtering_bound_logger(number),
        logger_factory=lambda *_: logging.getLogger("kpe"),
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*common, structlog.stdlib.add_logger_name],
            processors=[structlog.stdlib.ProcessorFormatter.remove_processors_meta, *render],
        )
    )
    if number > logging.DEBUG:
        handler.addFilter(_LibraryNoise())
    # Never the libraries' own "debug": aiokafka's prints whole requests, with their records and passwords.
    logging.basicConfig(handlers=[handler], level=max(number, logging.INFO), force=True)
    logging.getLogger("kpe").setLevel(number)
    logging.captureWarnings(True)
