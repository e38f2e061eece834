"""Keep the current state of every article, story, theme and tag in SQLite: python examples/consumer.py news.db"""

import json
import os
import sqlite3
import sys

from confluent_kafka import Consumer, KafkaException

database = sqlite3.connect(sys.argv[1])
database.execute("CREATE TABLE IF NOT EXISTS latest (type, subject, revision, event, PRIMARY KEY (type, subject))")

prefix = os.environ.get("KPE_PREFIX", "kpe")
consumer = Consumer(
    {
        "bootstrap.servers": os.environ.get("KPE_KAFKA", "127.0.0.1:9092"),
        "group.id": f"{prefix}.example",
        "auto.offset.reset": "earliest",
        "isolation.level": "read_committed",
        "enable.auto.offset.store": False,
    }
)
consumer.subscribe([f"{prefix}.{topic}" for topic in ("keyphrases", "related", "stories", "themes", "tags")])

while True:
    if not (record := consumer.poll(1)):
        continue
    if record.error():
        raise KafkaException(record.error())
    event = json.loads(record.value())
    # A retraction is kept like any other event, or a repeat of an older one would bring the article back.
    with database:
        database.execute(
            """INSERT INTO latest VALUES (?, ?, ?, ?) ON CONFLICT (type, subject) DO UPDATE
            SET revision = excluded.revision, event = excluded.event WHERE excluded.revision > revision""",
            (event["type"], record.key().decode(), event["revision"], record.value().decode()),
        )
    consumer.store_offsets(record)  # Only now, so that a crash repeats an event rather than loses one.
