"""What those who build on kpe rely on: the schemas, and the consumer example."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress

import pytest
from jsonschema import Draft7Validator, ValidationError

from schemas.generate import FOLDER, MESSAGES, files
from streams.service.kafka import Sender
from streams.service.topics import ARTICLES, EVENTS
from tests.deploy.conftest import ROOT
from tests.servers import wait_until


def validator(schema):
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


def test_the_schemas_are_current():
    assert {path: path.read_text("utf-8") for path in FOLDER.glob("*.json")} == dict(files()), "run `make schemas`"


@pytest.mark.parametrize("name", MESSAGES)
def test_real_records_are_as_asyncapi_says(loaded, name):
    topic = MESSAGES[name][1]
    message = json.loads((FOLDER / "asyncapi.json").read_bytes())["channels"][topic]["messages"][name]
    payload = validator(json.loads((FOLDER / message["payload"]["$ref"]).read_bytes()))
    records = [record for record in loaded.records(topic) if record.value != b"\xff"]
    assert records
    for record in records:
        payload.validate(json.loads(record.value))
        if topic != ARTICLES:
            validator(message["headers"]).validate({key: value.decode() for key, value in record.headers})
    with pytest.raises(ValidationError):
        payload.validate(json.loads(records[0].value) | {"type": "other", "id": None})


def test_the_consumer_example_keeps_the_highest_revision(loaded, tmp_path):
    records = [record for topic in EVENTS.values() for record in loaded.records(topic)]
    events = sorted(((r.key.decode(), json.loads(r.value)) for r in records), key=lambda pair: pair[1]["revision"])
    expected = {(event["type"], subject): event for subject, event in events}
    assert len(expected) < len(records)
    assert any(event.get("retracted") for event in expected.values())

    # Every event again, the oldest last. Then a copy of one from each topic under a new key, which marks the end.
    ends = {record.topic: record._replace(key=b"end") for record in records}
    Sender(loaded.cluster).send([*reversed(records), *ends.values()])
    expected |= {(json.loads(end.value)["type"], "end"): json.loads(end.value) for end in ends.values()}

    def kept():
        with closing(sqlite3.connect(tmp_path / "news.db")) as database, suppress(sqlite3.OperationalError):
            rows = database.execute("SELECT type, subject, event FROM latest")
            return {(kind, subject): json.loads(event) for kind, subject, event in rows}
        return {}

    command = [sys.executable, ROOT / "examples/consumer.py", tmp_path / "news.db"]
    with subprocess.Popen(command, env=loaded.environment) as consumer:
        try:
            wait_until(lambda: kept().keys() == expected.keys(), what="the consumer to reach the end")
        finally:
            consumer.kill()
    assert kept() == expected
