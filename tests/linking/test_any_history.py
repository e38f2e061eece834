"""Whatever is published, corrected, withdrawn or expired, the rolling state equals a recount."""

from collections import Counter, defaultdict
from datetime import timedelta

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from kpe_core.linking.frequencies import Frequencies
from kpe_core.linking.inputs import Detach, Unlink
from kpe_core.linking.postings import key_terms
from kpe_core.linking.rows import DOCUMENTS, ENTRIES, STORIES
from tests.linking.newsroom import Newsroom, model, sample

WINDOW = 7
IDS = st.sampled_from("abcdefghij")
TEXTS = st.sampled_from([1, 3, 9, 22, 29, 4, 6, 13, 11, 18, 19, 23])
EMPTY = Frequencies(model().background)


class AnyHistory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.newsroom = Newsroom(window_articles=WINDOW)
        self.versions = Counter()
        self.live, self.held = {}, {}

    def goes_live(self, article):
        previous = self.live.get(article["id"])
        if not previous or previous["title"] != article["title"]:
            self.live.pop(article["id"], None)
            self.live[article["id"]] = article

    def expire(self):
        while len(self.live) > WINDOW:
            del self.live[min(self.live, key=lambda id_: self.live[id_]["published_at"])]

    def next_version(self, article_id):
        self.versions[article_id] += 1
        self.held.pop(article_id, None)
        return {"id": article_id, "version": self.versions[article_id]}

    def dated(self, text, article_id):
        """No two ids share a time, so that which one expires is beyond doubt."""
        article = sample(text) | self.next_version(article_id)
        return article | {"published_at": article["published_at"] + timedelta(seconds=ord(article_id))}

    @rule(articles=st.lists(st.tuples(IDS, TEXTS), min_size=1, max_size=5))
    def publish_or_correct(self, articles):
        for article_id, text in articles:
            self.newsroom.publish(article := self.dated(text, article_id))
            self.goes_live(article)
            self.expire()

    @rule(article_id=IDS, text=TEXTS)
    def embargo(self, article_id, text):
        self.held[article_id] = self.dated(text, article_id)
        self.newsroom.publish(self.held[article_id] | {"embargo_until": self.newsroom.now + timedelta(hours=1)})

    @rule()
    def an_hour_passes(self):
        self.newsroom.wait(hours=1)
        while self.held:
            self.goes_live(self.held.popitem()[1])
        self.expire()

    @rule(article_id=IDS)
    def withdraw(self, article_id):
        self.newsroom.publish(self.next_version(article_id) | {"status": "withheld"})
        self.live.pop(article_id, None)
        assert all(article_id not in self.newsroom.listed(other) for other in self.live)

    @rule(article_id=IDS, text=TEXTS)
    def late_copy(self, article_id, text):
        if article_id in self.live or article_id in self.held:
            assert self.newsroom.publish(sample(text, id=article_id, version=0)).events == []

    @rule(first=IDS, second=IDS, undo=st.booleans(), detach=st.booleans())
    def edit(self, first, second, undo, detach):
        self.newsroom.send(Detach(first, undo) if detach else Unlink(first, second, undo))

    @rule()
    def restart(self):
        self.newsroom.restart()

    @rule()
    def rebuild(self):
        self.newsroom.rebuild()

    @invariant()
    def the_store_holds_the_live_versions(self):
        store = self.newsroom.store
        expected = {id_: article["title"] for id_, article in self.live.items()}
        assert {document.article.id: document.article.title for document in store.scan(DOCUMENTS)} == expected
        assert {entry.id: entry.title for entry in store.scan(ENTRIES)} == expected

    @invariant()
    def counts_and_postings_equal_a_recount(self):
        window = self.newsroom.linker.window
        entries = list(self.newsroom.store.scan(ENTRIES))
        originals = [entry for entry in entries if not entry.copy_of]
        assert all(window.entries[entry.copy_of] in originals for entry in entries if entry.copy_of)

        self.ever = np.union1d(
            getattr(self, "ever", np.empty(0, np.uint32)),
            np.concatenate([np.empty(0, np.uint32), *(e.ids for e in entries)]),
        )
        holders = Counter(id_ for entry in originals for id_ in (entry.ids >> 8).tolist())
        counted = window.frequencies.holders.of(self.ever) - EMPTY.holders.of(self.ever)
        assert counted.tolist() == [holders[id_] for id_ in (self.ever >> 8).tolist()]
        shown = Counter(pick.id >> 10 for entry in entries for pick in entry.shown)
        assert window.frequencies.shown.of(self.ever).tolist() == [shown[id_] for id_ in (self.ever >> 10).tolist()]

        expected = [(entry.serial, term) for entry in originals for term in key_terms(entry)[0].tolist()]
        buckets = window.postings.buckets
        posted = [
            (posting >> 24, bucket << 12 | posting >> 12 & 0xFFF)
            for bucket in {term >> 12 for _, term in expected}
            for posting in np.frombuffer(buckets[bucket], np.uint64).tolist()
        ]
        assert sorted(posted) == sorted(expected)
        assert sum(map(len, filter(None, buckets))) == 8 * len(expected)
        probe = np.ones(window.encoder.size, np.float32)
        assert sorted(window.vectors.nearest(probe, 1000)) == sorted(entry.serial for entry in originals)

    @invariant()
    def consumers_see_what_the_store_holds(self):
        newsroom, reader = self.newsroom, self.newsroom.reader
        members = defaultdict(set)
        for article_id in self.live:
            event = newsroom.keyphrases[article_id]
            assert event == reader.article(article_id).keyphrases
            listed = [item for item in newsroom.related[article_id].related if item.article_id in self.live]
            assert listed == reader.related(article_id).related
            assert all(article_id in [h.article_id for h in reader.carrying(p.key, 0, 99)] for p in event.keyphrases)
            members[event.story_id].add(article_id)
        for story_id, ids in members.items():
            assert {headline.article_id for headline in reader.timeline(story_id, 0, 99)} == ids
            assert newsroom.stories[story_id] == reader.story(story_id)
        assert {story.story_id for story in reader.stories(0, 99)} == set(members)
        assert all(s.event.merged_into or s.event.story_id in members for s in newsroom.store.scan(STORIES))


TestAnyHistory = AnyHistory.TestCase
TestAnyHistory.settings = settings(max_examples=30, stateful_step_count=30)
