"""Train the bundled model's stories.safetensors, in a few minutes on one core.

    python recipes/stories.py FEEDS DATA OUT [LABELS.jsonl]...

FEEDS and DATA are as for corpus.py. events.jsonl.xz, beside this script, is model-labelled: for each article of some
spans of the feeds, by id, its event and its themes. Wikinews's stories are its editors' links. Further
LABELS are in the same form.
"""

import sys
from datetime import datetime
from itertools import chain
from pathlib import Path

import numpy as np
from corpus import FEEDS, Record, livedoor, read

from kpe_core.article import Article
from kpe_core.training.stories.examples import Label
from kpe_core.training.stories.train import train_afresh

KEPT_BACK = {"full-d", "regional-south", "headlines-late"}
ENDS = {"full": "2020-01-11", "headlines": "2026-08-06", "wikinews": "2007-07"}
"""What is only ever scored to report: these spans, and these feeds from these dates."""
LABELLED_DAYS = {
    "leads": [("2024-12-07", "2024-12-16"), ("2025-02-01", "2025-02-10")],
    "headlines": [("2026-07-30", "2026-08-01"), ("2026-08-02", "2026-08-06"), ("2026-08-08", "2027")],
}
"""The encoder learns from the rest of these two feeds. The others are labelled from end to end."""


def article(record: Record) -> Article:
    return Article(
        id=record["id"],
        title=record["title"],
        body=record.get("body", ""),
        published_at=datetime.fromisoformat(record["published_at"]),
        source=record.get("source"),
        sections=tuple(record.get("sections", ())),
    )


def main(feeds: Path, data: Path, out: Path, *further: Path) -> None:
    records = {name: read(feeds / f"{name}.jsonl") for name in FEEDS}
    records["wikinews"] = read(data / "wikinews_2005_2007.jsonl")
    labels = {record["id"]: Label(record["story"], span="wikinews") for record in records["wikinews"]}
    for label in chain.from_iterable(map(read, [Path(__file__).with_name("events.jsonl.xz"), *further])):
        if label["span"] not in KEPT_BACK:
            labels[label["id"]] = Label(label["event"], frozenset(label["themes"]), label["span"])

    unlabelled = [
        [article(each) for each in records[name] if not any(start <= each["published_at"] < end for start, end in days)]
        for name, days in LABELLED_DAYS.items()
    ]
    unlabelled.append(sorted(map(article, livedoor(data / "livedoor.tar.xz")), key=lambda each: each.time))
    labelled = [
        [article(each) for each in own if each["published_at"] < ENDS.get(name, "9")] for name, own in records.items()
    ]
    train_afresh(unlabelled, labelled, labels, np.random.default_rng(0)).save(out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
