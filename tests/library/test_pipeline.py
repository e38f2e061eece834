"""`Pipeline`: its look-ups, and saving and opening it."""

import json
import math
import re
import stat
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from random import Random
from zipfile import ZipFile

import pandas as pd
import pytest

from kpe_core import HouseWords, link, state_file
from kpe_core.events import KeyphrasesEvent, RelatedEvent, StoryEvent, TagEvent, ThemeEvent
from kpe_core.linking.retrieval import vector_index
from kpe_core.linking.snapshot import take_snapshot
from kpe_core.methods.method import bundled_model
from kpe_core.packing import pack
from kpe_core.pipeline import Pipeline
from streams import samples

SAMPLES = [json.loads(line) for line in samples.PATH.read_bytes().splitlines()]
DRAFT = "鳴海峠の土砂崩れで運休している潮見鉄道の北浜線では、代行バスが混雑している。"


def eventful_feed(length):
    """Invented news, cut from the samples, with copies, corrections, withdrawals and embargoes."""
    random, feed = Random(0), []
    for number in range(length):
        source = random.choice(SAMPLES)
        sentences = re.findall(".*?。", source["body"] + random.choice(SAMPLES)["body"][:60])
        article = source | {"id": f"a{number}", "body": "".join(random.sample(sentences, 3))}
        earlier = random.choice(feed) if feed else article
        changes = [
            article,
            earlier | {"id": article["id"]},
            article | {"id": earlier["id"]},
            {"id": earlier["id"], "status": "withheld"},
            article | {"embargo_until": "2999-01-01"},
        ]
        feed.append(random.choices(changes, [12, 3, 1, 2, 0.3])[0] | {"received_at": 1_790_000_000 + number})
    return feed


def test_look_ups_give_the_last_events():
    pipeline = Pipeline()
    events = pipeline.add_all([*SAMPLES, {"id": "sample-02", "status": "canceled"}])
    last = {kind: {} for kind in (KeyphrasesEvent, RelatedEvent, StoryEvent, ThemeEvent, TagEvent)}
    for event in events:
        last[type(event)][event.subject] = event
    assert pipeline.stories() == {id_: story for id_, story in last[StoryEvent].items() if story.size}
    assert pipeline.themes() == {id_: theme for id_, theme in last[ThemeEvent].items() if theme.size}
    assert pipeline.tags() == {id_: tag for id_, tag in last[TagEvent].items() if tag.name and not tag.merged_into}
    for id_, event in last[KeyphrasesEvent].items():
        expected = None if event.retracted else (event.story_id, event.keyphrases, last[RelatedEvent][id_].related)
        assert pipeline.article(id_) == expected
    for story in pipeline.stories().values():
        assert [each.article_id for each in pipeline.story_articles(story.story_id)] == story.article_ids
    for theme in pipeline.themes().values():
        assert sum(story.size for story in pipeline.theme_stories(theme.theme_id)) == theme.size
    tag_id = pipeline.article("sample-01").keyphrases[0].tag_id
    assert "sample-01" in [each.article_id for each in pipeline.tag_articles(tag_id)]

    linked = link([*SAMPLES, {"id": "sample-02", "status": "canceled"}])
    assert (linked.stories, linked.themes, linked.tags) == (pipeline.stories(), pipeline.themes(), pipeline.tags())


def test_a_preview_finds_like_articles_and_keeps_nothing():
    pipeline, untouched = Pipeline(), Pipeline()
    for each in pipeline, untouched:
        each.add_all(SAMPLES[:20])
    story_id = pipeline.article("sample-01").story_id
    assert pipeline.article(pipeline.preview(DRAFT).related[0].article_id).story_id == story_id
    assert pipeline.add_all(SAMPLES[20:]) == untouched.add_all(SAMPLES[20:])


def test_rows_without_ids_never_replace_earlier_ones():
    pipeline, frame = Pipeline(), pd.DataFrame({"title": ["北浜線が運休", "駅伝で初優勝"], "body": [DRAFT, math.nan]})
    events = pipeline.add_all(frame) + pipeline.add_all(frame) + pipeline.add(DRAFT) + pipeline.add(frame.iloc[1])
    assert len({event.article_id for event in events if isinstance(event, KeyphrasesEvent)}) == 6


def test_an_opened_pipeline_goes_on_as_if_never_closed(tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "_SMALLEST_REBUILD", 32)  # so that some saves fall within a rebuild
    monkeypatch.setattr(vector_index, "_SEARCHED_NODES", 4)  # and the shape of the trees matters
    options = {"window_articles": 120, "window_days": math.inf, "words": HouseWords(["鳴海峠"], ["青羽市"])}
    steady, reopened, path = Pipeline(**options), Pipeline(**options), tmp_path / "news.kpe"
    for number, article in enumerate(eventful_feed(260)):
        if number % 37 == 0:
            reopened.save(path)
            reopened = Pipeline.open(path)
        assert reopened.add(article) == steady.add(article)
    snapshots = [take_snapshot(each.linker) for each in (reopened, steady)]
    assert pack(snapshots[0].index.vectors.segments) == pack(snapshots[1].index.vectors.segments)
    assert snapshots[0].index.serials == snapshots[1].index.serials
    assert reopened.finish() == steady.finish()
    assert reopened.linker.stats().held == steady.linker.stats().held > 0


def test_a_file_keeps_no_withdrawn_text_and_outlasts_a_failed_save(tmp_path, monkeypatch):
    pipeline, path = Pipeline(), tmp_path / "news.kpe"
    pipeline.add_all([*SAMPLES[:3], {"id": "sample-02", "status": "canceled"}])
    pipeline.save(path)
    Pipeline.open(path).save(path)  # with tables that were never unpacked
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    with ZipFile(path) as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    assert "北浜線".encode() in content
    assert "星影電子".encode() not in content

    def fill_the_disk(_):
        raise OSError("No space left on device")

    before = pipeline.stories(), pipeline.tags()
    pipeline.add(SAMPLES[3])
    monkeypatch.setattr(state_file.os, "fsync", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        pipeline.save(path)
    opened = Pipeline.open(path)
    assert (opened.stories(), opened.tags()) == before
    assert list(tmp_path.iterdir()) == [path]


def test_a_damaged_file_is_refused_or_else_read_whole(tmp_path):
    pipeline, path, random = Pipeline(), tmp_path / "news.kpe", Random(0)
    pipeline.add_all(SAMPLES[:2])
    pipeline.save(path)
    data, whole = path.read_bytes(), dict(state_file.read_state(path).store.members())
    flipped = [data[:at] + bytes([data[at] ^ 16]) + data[at + 1 :] for at in random.sample(range(len(data)), 500)]
    for damaged in [b"", b"{}", data[:-30], *flipped]:
        path.write_bytes(damaged)
        try:
            found = dict(state_file.read_state(path).store.members())
        except ValueError as error:
            found = str(error)
        assert found in (whole, f"{path} is damaged, or is not a state that kpe saved")
    with ZipFile(path, "w") as archive:
        archive.writestr("kpe-state.json", '{"format": 99}')
    with pytest.raises(ValueError, match="format 99"):
        Pipeline.open(path)


def test_a_model_of_ones_own_must_be_given_again_and_words_may_change(tmp_path):
    own, path = replace(bundled_model(), version="own"), tmp_path / "news.kpe"
    pipeline = Pipeline(own)
    pipeline.add_all(SAMPLES[:3])
    pipeline.save(path)
    with pytest.raises(ValueError, match="model own"):
        Pipeline.open(path)
    opened = Pipeline.open(path, model=own, words=HouseWords(block=["北浜線"]))
    opened.finish()
    assert "北浜線" in str(pipeline.tags())
    assert "北浜線" not in str(opened.tags())


def test_the_manuals_examples_run(tmp_path):
    manual = (Path(__file__).parents[2] / "docs/library.md").read_text("utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", manual, re.MULTILINE | re.DOTALL)
    subprocess.run([sys.executable, "-c", "\n".join(examples)], cwd=tmp_path, check=True)
