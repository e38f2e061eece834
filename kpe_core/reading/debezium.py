"""Debezium's change records: the row that one is about."""

from kpe_core.reading.names import Fields, key_of

UNAVAILABLE = "__debezium_unavailable_value"
"""What stands for a long PostgreSQL value that an update did not change."""


def payload_of(fields: Fields) -> Fields:
    """The record without the schema that Kafka Connect may put around it."""
    payload = fields.get("payload")
    return payload if isinstance(payload, dict) and fields.keys() <= {"schema", "payload"} else fields


def is_change(payload: Fields) -> bool:
    return payload.get("op") in ("c", "r", "u", "d") and isinstance(payload.get(_side(payload)), dict)


def row_of(fields: Fields) -> Fields:
    """The row after a change, or a withdrawal of a deleted one. Any other record stays as it is."""
    if not is_change(payload := payload_of(fields)):
        return payload
    row: Fields = payload[_side(payload)]
    if payload["op"] != "d":
        return row
    # Only the key of a deleted row is sure to be real. A version of 0 beside it would make the withdrawal look old.
    return {name: value for name, value in row.items() if key_of(name) in ("id", "uri")} | {"status": "withheld"}


def _side(payload: Fields) -> str:
    return "before" if payload.get("op") == "d" else "after"
