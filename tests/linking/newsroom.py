"""A linker with what surrounds it in the service: a clock, a compacted log, and a consumer. The news is fiction."""

import json
from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec

from kpe_core.analysis import Analyser
from kpe_core.article import Article
from kpe_core.events import KeyphrasesEvent, RelatedEvent, StoryEvent
from kpe_core.linking.inputs import Tick, unpack_input
from kpe_core.linking.linker import QUIET_SECONDS, Linker
from kpe_core.linking.reader import Reader
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.store import MemoryStore
from kpe_core.model.folder import Model
from kpe_core.packing import pack
from kpe_core.text.house_words import NO_HOUSE_WORDS
from streams.samples import PATH

TODAY = datetime(2027, 1, 2, tzinfo=UTC)
RECORDS = {record["id"]: record for record in map(json.loads, PATH.read_text(encoding="utf-8").splitlines())}
model = cache(Model.load)


def sample(number, **changes):
    record = RECORDS[f"sample-{number:02}"]
    fields = {"id": str(number), "title": record["title"], "body": record["body"]}
    return fields | {"published_at": datetime.fromisoformat(record["published_at"])} | changes


def count_update(number):
    """One of an election night's endless updates."""
    return {
        "id": f"count-{number}",
        "title": f"若草市長選の開票速報、早瀬真帆氏が{1000 + 37 * number}票",
        "body": f"若草市長選の開票が進み、第{number}回の発表で新人の早瀬真帆氏は{1000 + 37 * number}票、"
        f"現職は{900 + 31 * number}票となった。若草市選挙管理委員会によると、市民病院の移転が争点だった。",
        "published_at": TODAY - timedelta(days=1) + timedelta(seconds=number),
    }


class Newsroom:
    def __init__(self, store=None, words=NO_HOUSE_WORDS, **settings):
        self.store, self.words, self.settings = store or MemoryStore(), words, LinkSettings(**settings)
        self.now = TODAY
        self.log, self.uncompacted, self._unread = {}, [], []
        self.position = 0
        self.events = []
        self.keyphrases, self.related, self.stories = {}, {}, {}
        self.restart()

    @property
    def reader(self):
        return Reader(self.store)

    def restart(self):
        self.linker = Linker(model(), self.store, self.settings, self.words)

    def rebuild(self, compacted=True):
        """Lose the store, and replay the log."""
        self.store = MemoryStore()
        self.restart()
        self.linker.mute_until(self.position)
        for position, data in sorted(self.log.values() if compacted else self.uncompacted):
            assert self._apply(unpack_input(data), position).events == []
        self._read_own_records()
        self.wait()

    def publish(self, fields):
        self.now += timedelta(seconds=1)
        return self.send(Analyser(model(), self.words)(Article(**{"received_at": self.now} | fields)))

    def publish_samples(self, *numbers):
        for number in numbers or range(1, len(RECORDS) + 1):
            self.publish(sample(number))

    def send(self, item):
        step = self._apply(unpack_input(pack(item)), self._append(item))
        self._read_own_records()
        return step

    def _append(self, item):
        self.log[item.log_key] = self.position, pack(item)
        self.uncompacted.append(self.log[item.log_key])
        self.position += 1
        return self.position - 1

    def _read_own_records(self):
        while self._unread:
            assert self._apply(*self._unread.pop(0)).events == []

    def wait(self, **duration):
        self.now += timedelta(**duration or {"seconds": QUIET_SECONDS})
        steps = []
        while self.linker.wants_tick(self.now.timestamp()):
            steps.append(self.send(Tick()))
        return steps

    def keys(self, article_id):
        return [phrase.key for phrase in self.keyphrases[article_id].keyphrases]

    def listed(self, article_id):
        return {item.article_id: item for item in self.related[article_id].related}

    def story_id(self, article_id):
        story_id = self.keyphrases[article_id].story_id
        while self.stories[story_id].merged_into:
            story_id = self.stories[story_id].merged_into
        return story_id

    def visible(self):
        """All that a consumer who keeps the highest revisions now shows."""
        return msgspec.json.encode([self.keyphrases, self.related, self.stories]).decode()

    def _apply(self, item, position):
        step = self.linker.apply(item, position, self.now.timestamp())
        self.store.commit(self.linker.take_changes())
        self._unread += [(unpack_input(pack(note)), self._append(note)) for note in step.rewritten]
        for key in step.obsolete:
            self.log.pop(key, None)
        assert len({(type(event), event.subject) for event in step.events}) == len(step.events)
        for event in step.events:
            kept = {KeyphrasesEvent: self.keyphrases, RelatedEvent: self.related, StoryEvent: self.stories}[type(event)]
            if event.subject in kept:
                assert event.revision > kept[event.subject].revision or step.outcome == "repeated"
            kept[event.subject] = msgspec.json.decode(msgspec.json.encode(event), type=type(event))
        self.events += step.events
        return step
