"""The form of kpe's records in Kafka: inputs and saved rows in the log, and events as CloudEvents."""

from typing import cast
from urllib.parse import quote

import msgspec

from kpe_core.analysis import Analyser
from kpe_core.events import Event
from kpe_core.linking.inputs import Input
from kpe_core.linking.storage import format1
from kpe_core.linking.storage.changelog import Saved
from kpe_core.linking.storage.migration import upgrade_input
from kpe_core.packing import FORMAT, pack, unpack
from streams.service.kafka import Message
from streams.service.topics import EVENTS, LOG
from streams.settings import Cluster

FORMAT_HEADER = "kpe_format"
UNREADABLE = ValueError, TypeError, LookupError, msgspec.DecodeError
"""What `read_log_record` raises for a record that kpe did not write."""

type LogItem = Input | Saved
_SAVED = pack(Saved("", "", None, (0, 0)))[: len("Saved") + 2]  # MessagePack's start of the array, and its tag


class LogFormatError(ValueError):
    """A newer kpe wrote to the log. Skipping its record would lose an article."""


def log_message(cluster: Cluster, item: LogItem) -> Message:
    headers = [(FORMAT_HEADER, b"%d" % FORMAT)]
    return Message(cluster.name(LOG), item.log_key.encode(), pack(item), headers, partition=0)


def tombstone(cluster: Cluster, log_key: str) -> Message:
    return Message(cluster.name(LOG), log_key.encode(), None, partition=0)


def is_bookkeeping(value: bytes | None) -> bool:
    """Whether a record of the log is a tombstone or a saved row, which only a rebuild reads."""
    return value is None or value.startswith(_SAVED)


def read_log_record(message: Message, analyser: Analyser) -> LogItem | None:
    """None for a tombstone. The analyser is for the articles of format 1."""
    if message.value is None:
        return None
    if (found := int(dict(message.headers).get(FORMAT_HEADER) or 0)) > FORMAT:
        raise LogFormatError(
            f"record {message.offset} of {message.topic} has format {found}, and this kpe reads format {FORMAT}: "
            "upgrade this worker"
        )
    if found == FORMAT:
        return cast(LogItem, unpack(message.value, cast(type[object], LogItem)))
    item = cast(format1.Input, unpack(message.value, cast(type[object], format1.Input)))
    return upgrade_input(item, (message.key or b"").decode(), message.offset, analyser)


def event_message(cluster: Cluster, event: Event) -> Message:
    kind = str(event.__struct_config__.tag)
    headers = cloud_headers(cluster, kind, event.subject, event.revision)
    return Message(cluster.name(EVENTS[kind]), event.subject.encode(), msgspec.json.encode(event), headers)


def cloud_headers(cluster: Cluster, kind: str, subject: str, revision: int) -> list[tuple[str, bytes]]:
    """Binary mode. The subject is percent-encoded, so that the headers can pass into HTTP as they are."""
    subject = quote(subject, safe="")
    return [
        ("ce_specversion", b"1.0"),
        ("ce_id", f"{kind}/{subject}/{revision}".encode()),
        ("ce_source", f"/kpe/{cluster.prefix}".encode()),
        ("ce_type", kind.encode()),
        ("ce_subject", subject.encode()),
        ("content-type", b"application/json"),
    ]
