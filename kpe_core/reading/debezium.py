"""Debezium's change records: the row that one is about."""

from kpe_core.reading.names import Fields, key_of

UNAVAILABLE = "__debezium_unavailable_value"
"""What stands for a long PostgreSQL value that an update did not change."""


def payload_of(fields: Fields) -> Fields:
    """The record without the schema that Kafka Connect may put around it."""
    payload = fields.get("payload")
    return payload if isinstance(payload, dict) and fields.keys() <= {"schema", "payload"} else fields


def is_change(payload: Fields) -> bool:
    operation = payload.get("op")
    side = "before" if operation == "d" else "after"
    return operation in ("c", "r", "u", "d") and isinstance(payload.get(side), dict)


def deleted_row(payload: Fields) -> Fields | None:
    """The row that a change deletes, if any. A flattened change says so in `__deleted`."""
    if is_change(payload):
        return payload["before"] if payload["op"] == "d" else None
    return payload if payload.get("__deleted") in (True, "true") else None


def row_of(fields: Fields) -> Fields:
    """The row after a change, or a withdrawal of a deleted one. Any other record stays as it is."""
    payload = payload_of(fields)
    if (row := deleted_row(payload)) is None:
        return payload["after"] if is_change(payload) else payload
    # Only the key of a deleted row is sure to be real. A version of 0 beside it would make the withdrawal look old.
    return {name: value for name, value in row.items() if key_of(name) in ("id", "uri")} | {"status": "withheld"}
