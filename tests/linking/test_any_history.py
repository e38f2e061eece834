"""Whatever is published, corrected, withdrawn, ordered or lost, the state equals a recount, and so do the events."""

from collections import Counter, defaultdict
from datetime import timedelta

import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from kpe_core.linking.retrieval.frequencies import Frequencies
from kpe_core.linking.storage.rows import DOCUMENTS, RECORDS, SHOWN, STORIES, THEMES
from tests.linking.newsroom import Newsroom, model, sample

WINDOW = 5
IDS = st.sampled_from("abcdefghij")
TEXTS = st.sampled_from([1, 3, 9, 22, 29, 4, 6, 13, 11, 18, 19, 23])
PHRASES = st.sampled_from(["北浜線", "潮見鉄道", "鳴海峠", "鳥インフルエンザ"])
EMPTY = Frequencies(model().background)


class AnyHistory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.newsroom = Newsroom(window_articles=WINDOW)
        self.versions = Counter()
        self.live, self.held = {}, {}
        self.orders, self.backup = [], None
        self.ever = np.empty(0, np.uint32)

    def next_version(self, article_id):
        self.versions[article_id] += 1
        self.held.pop(article_id, None)
        self.live.pop(article_id, None)
        return {"id": article_id, "version": self.versions[article_id]}

    @rule(articles=st.lists(st.tuples(IDS, TEXTS), min_size=1, max_size=5))
    def publish_or_correct(self, articles):
        for article_id, text in articles:
            self.live[article_id] = sample(text) | self.next_version(article_id)
            self.newsroom.publish(self.live[article_id])

    @rule(article_id=IDS, text=TEXTS)
    def embargo(self, article_id, text):
        self.held[article_id] = sample(text) | self.next_version(article_id)
        self.newsroom.publish(self.held[article_id] | {"embargo_until": self.newsroom.now + timedelta(hours=1)})

    @rule()
    def an_hour_passes(self):
        self.newsroom.wait(hours=1)
        self.live, self.held = self.live | self.held, {}

    @rule(article_id=IDS)
    def withdraw(self, article_id):
        self.newsroom.publish(self.next_version(article_id) | {"status": "withheld"})

    @rule(article_id=IDS, text=TEXTS)
    def late_copy(self, article_id, text):
        if self.versions[article_id]:
            assert self.newsroom.publish(sample(text, id=article_id, version=0)).events == []

    @rule(
        name=st.sampled_from(["link", "unlink", "detach", "tag", "untag", "block"]),
        ids=st.tuples(IDS, IDS),
        phrase=PHRASES,
    )
    def order_about_articles(self, name, ids, phrase):
        pair = {"other_id": ids[1]} if "link" in name else {}
        self.orders.append(self.newsroom.order(name, article_id=ids[0], phrase=phrase, **pair))

    @precondition(lambda self: self.newsroom.stories)
    @rule(name=st.sampled_from(["move", "merge", "rename", "split"]), article_id=IDS, data=st.data())
    def order_about_groups(self, name, article_id, data):
        newsroom = self.newsroom
        ids = data.draw(st.sampled_from([each for each in (newsroom.stories, newsroom.tags, newsroom.themes) if each]))
        first, second = (data.draw(st.sampled_from(sorted(ids))) for _ in range(2))
        fields = {
            "move": {"article_id": article_id, "story_id": data.draw(st.sampled_from([None, first]))},
            "merge": {"id": first, "into": second},
            "rename": {"id": first, "name": "特集"},
            "split": {"id": first, "alias": data.draw(PHRASES)},
        }
        self.orders.append(newsroom.order(name, **fields[name]))

    @precondition(lambda self: self.live)
    @rule(data=st.data())
    def gather_into_a_theme(self, data):
        ids = data.draw(st.lists(st.sampled_from(sorted(self.live)), min_size=1, max_size=3))
        self.newsroom.gather(*ids)

    @precondition(lambda self: self.orders)
    @rule(data=st.data())
    def undo(self, data):
        self.newsroom.undo(data.draw(st.sampled_from(self.orders)))

    @rule()
    def restart(self):
        self.newsroom.restart()

    @rule()
    def back_up(self):
        self.backup = self.newsroom.backup()

    @rule(compacted=st.booleans())
    def rebuild(self, compacted):
        self.newsroom.rebuild(compacted, self.backup)
        self.backup = None

    @invariant()
    def the_store_holds_the_live_versions(self):
        store, window = self.newsroom.store, self.newsroom.linker.window
        expected = {id_: article["title"] for id_, article in self.live.items()}
        assert {record.id: record.headline.title for record in store.scan(RECORDS)} == expected
        assert {record.id for record in store.scan(RECORDS) if not record.archived} == window.entries.keys()
        texts = {document.article.id: document.article.title for document in store.scan(DOCUMENTS)}
        assert texts == {id_: expected[id_] for id_ in window.entries}
        assert len(texts) <= WINDOW
        assert len(self.newsroom.texts_in_log()) == len(texts) + len(self.held)

    @invariant()
    def counts_equal_a_recount(self):
        window = self.newsroom.linker.window
        originals = {entry.copy_set: entry for entry in sorted(window.entries.values(), key=lambda e: -e.serial)}
        self.ever = np.unique(np.concatenate([self.ever, *(entry.ids for entry in window.entries.values())]))
        holders = Counter(id_ for entry in originals.values() for id_ in (entry.ids >> 8).tolist())
        counted = window.frequencies.holders.of(self.ever) - EMPTY.holders.of(self.ever)
        assert counted.tolist() == [holders[id_] for id_ in (self.ever >> 8).tolist()]
        records = [record for record in self.newsroom.store.scan(RECORDS) if not record.archived]
        shown = Counter(pick.id >> 10 for record in records for pick in record.picks[:SHOWN])
        assert window.frequencies.shown.of(self.ever).tolist() == [shown[id_] for id_ in (self.ever >> 10).tolist()]
        assert window.story_of == {record.id: record.placement.story_id for record in records}

    @invariant()
    def lists_show_only_live_articles_as_they_now_are(self):
        newsroom, listed_by = self.newsroom, defaultdict(set)
        assert {id_ for id_, event in newsroom.keyphrases.items() if not event.retracted} == self.live.keys()
        for article_id in self.live:
            assert newsroom.related[article_id] == newsroom.reader.related(article_id)
            for other_id in newsroom.listed(article_id):
                listed_by[other_id].add(article_id)
        assert all(sorted(record.listed_by) == sorted(listed_by[record.id]) for record in newsroom.store.scan(RECORDS))

    @invariant()
    def stories_and_themes_are_as_large_as_the_articles_that_name_them(self):
        newsroom, reader, members = self.newsroom, self.newsroom.reader, defaultdict(set)
        for article_id in self.live:
            event = newsroom.keyphrases[article_id]
            for group_id in event.story_id, *event.theme_ids:
                members[group_id].add(article_id)
            assert event.theme_ids == newsroom.stories[event.story_id].theme_ids
        groups = newsroom.stories | newsroom.themes
        assert {id_: event.size for id_, event in groups.items() if event.size} == {
            k: len(v) for k, v in members.items()
        }
        assert all(not (event.size and event.merged_into) for event in groups.values())
        for story_id, event in newsroom.stories.items():
            assert event == reader.story(story_id)
            assert {headline.article_id for headline in reader.timeline(story_id, 0, 99)} == members[story_id]
        assert {story.story_id for story in reader.stories(0, 99)} == {
            s.id for s in newsroom.store.scan(STORIES) if s.members
        }
        assert all(
            newsroom.themes[theme.id] == reader.theme(theme.id)
            for theme in newsroom.store.scan(THEMES)
            if theme.revision
        )

    @invariant()
    def tags_have_only_the_names_that_articles_support(self):
        newsroom, names, carriers = self.newsroom, defaultdict(set), defaultdict(set)
        for record in newsroom.store.scan(RECORDS):
            published = newsroom.keyphrases[record.id].keyphrases[: len(record.picks) if record.archived else None]
            assert [(pick.key, pick.tag_id) for pick in record.picks] == [(it.key, it.tag_id) for it in published]
            tags = [pick for pick in record.picks if pick.tag_id]
            assert tags == list(record.picks[: len(tags)])
            assert len({pick.tag_id for pick in tags}) == len(tags) <= 5
            for pick in tags:
                names[pick.tag_id].update(pick.names)
                carriers[pick.tag_id].add(record.id)
        named = {id_: {event.name, *event.aliases} - {"特集"} for id_, event in newsroom.tags.items() if event.name}
        assert named == names
        assert all(
            {it.article_id for it in newsroom.reader.tagged(id_, 0, 99)} == carriers[id_] for id_ in newsroom.tags
        )


TestAnyHistory = AnyHistory.TestCase
# Shrinking a failure would outlast the time limit.
TestAnyHistory.settings = settings(max_examples=30, stateful_step_count=40, phases=[Phase.generate])
