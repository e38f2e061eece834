"""Lay out what the bundled model learns from: train.jsonl, test.jsonl and names.jsonl. Its card has the commands.

    python recipes/corpus.py FEEDS DATA OUT [LABELS.jsonl]...

FEEDS has full, leads, regional and headlines as JSON lines. DATA has the Wikinews, livedoor and Wikipedia files.
labels.jsonl.xz, beside this script, is model-labelled. It gives each spelling as offsets into the article's title and
body joined by a line break, so it holds no text. Further LABELS give `id`, `key` and `fine` as spellings.
"""

import json
import lzma
import sys
import tarfile
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

type Record = dict[str, Any]

FEEDS = "full", "leads", "regional", "headlines"
KEPT_BACK = {
    (2019, 52),
    *((2024, week) for week in range(42, 49)),
    (2025, 23),
    (2026, 30),
    (2026, 33),
    *((2007, week) for week in range(1, 53)),
    (2008, 1),
}
"""Whole ISO weeks, which are only ever scored to report."""
NAMES_KEPT_BACK = 500
_KINDS = {
    "人名": "person",
    "法人名": "organisation",
    "政治的組織名": "organisation",
    "その他の組織名": "organisation",
    "地名": "place",
    "施設名": "place",
    "製品名": "product",
    "イベント名": "event",
}


def read(path: Path) -> list[Record]:
    with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def is_kept_back(article: Record) -> bool:
    return datetime.fromisoformat(article["published_at"]).isocalendar()[:2] in KEPT_BACK


def labelled(articles: Iterable[Record], others: Iterable[Path] = ()) -> Iterator[Record]:
    """The articles, with their labels in the fields that `kpe train` reads."""
    by_offsets = {label["id"]: label for label in read(Path(__file__).with_name("labels.jsonl.xz"))}
    spelt = {label["id"]: label for path in others for label in read(path)}
    for article in articles:
        if label := spelt.get(article["id"]):
            yield article | {"keyphrases": label["key"], "other_tags": label["fine"]}
        elif label := by_offsets.get(article["id"]):
            yield article | _spell_out(label, f"{article['title']}\n{article.get('body', '')}")
        else:
            yield article


def _spell_out(label: Record, text: str) -> Record:
    fields: Record = {"kinds": {}}
    for field, name in ("keyphrases", "key"), ("other_tags", "fine"), ("other_names", "names"):
        fields[field] = [[text[start:end] for start, end in spans] for _, *spans in label[name]]
        fields["kinds"] |= {own[0]: kind for own, (kind, *_) in zip(fields[field], label[name], strict=True)}
    return fields


def livedoor(path: Path) -> Iterator[Record]:
    with tarfile.open(path) as archive:
        for member in archive:
            if "-" in (name := Path(member.name).stem) and (file := archive.extractfile(member)):
                _, time, title, body = file.read().decode().split("\n", 3)
                yield {"id": name, "published_at": time, "title": title, "body": body}


def wikipedia(path: Path) -> Iterator[Record]:
    for number, sentence in enumerate(json.loads(lzma.decompress(path.read_bytes()))):
        kinds = {name["name"]: _KINDS[name["type"]] for name in sentence["entities"]}
        yield {"id": f"wikipedia-{number}", "body": sentence["text"], "other_names": list(kinds), "kinds": kinds}


def main(feeds: Path, data: Path, out: Path, *labels: Path) -> None:
    news = [article for name in FEEDS for article in read(feeds / f"{name}.jsonl")]
    news += [*read(data / "wikinews_2005_2007.jsonl"), *livedoor(data / "livedoor.tar.xz")]
    news = list(labelled(news, labels))
    files = {
        "train": [article for article in news if not is_kept_back(article)],
        "test": [article for article in news if is_kept_back(article) and "keyphrases" in article],
        "names": list(wikipedia(data / "ner_wikipedia.json.xz"))[NAMES_KEPT_BACK:],
    }
    out.mkdir(parents=True, exist_ok=True)
    for name, records in files.items():
        lines = (json.dumps(record, ensure_ascii=False) + "\n" for record in records)
        (out / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
