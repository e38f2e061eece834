"""A linker with what surrounds it in the service: a clock, a compacted log, and a consumer. The news is fiction."""

import json
from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec

from kpe_core.analysis import Analyser
from kpe_core.article import Article
from kpe_core.events import KeyphrasesEvent, RelatedEvent, StoryEvent, TagEvent, ThemeEvent
from kpe_core.linking.inputs import Order, Tick, Undo
from kpe_core.linking.linker import QUIET_SECONDS, Linker
from kpe_core.linking.reader import Reader
from kpe_core.linking.settings import LinkSettings
from kpe_core.linking.storage.changelog import restore, save_changes
from kpe_core.linking.storage.store import PackedStore
from kpe_core.model.folder import Model
from kpe_core.packing import pack, unpack
from kpe_core.text.house_words import NO_HOUSE_WORDS
from streams.samples import PATH

TODAY = datetime(2027, 1, 2, tzinfo=UTC)
RECORDS = {record["id"]: record for record in map(json.loads, PATH.read_text(encoding="utf-8").splitlines())}
model = cache(Model.load)
_BEARS = {
    "seen": (
        "黒岳村の小学校近くでクマ目撃",
        "黒岳村の小学校の近くでクマ1頭が目撃され、猟友会が警戒にあたっている。",
    ),
    "caught": (
        "黒岳村の小学校近くのクマを捕獲",
        "黒岳村の小学校の近くで目撃されたクマ1頭が、猟友会のわなで捕獲された。",
    ),
    "attack": (
        "山菜採りの男性がクマに襲われけが 秋田",
        "秋田県鹿角市の山林で、山菜採りの男性がクマに襲われてけがをした。猟友会が周辺を見回っている。",
    ),
}
BEARS = [
    {"id": id_, "title": title, "body": body, "published_at": TODAY - timedelta(hours=60 - 20 * place)}
    for place, (id_, (title, body)) in enumerate(_BEARS.items())
]
"""Two stories on one theme."""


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
    """Its store and its log hold packed bytes, so that a write that the linker forgets is lost."""

    def __init__(self, store=None, words=NO_HOUSE_WORDS, **settings):
        self.store, self.words, self.settings = store or PackedStore(), words, LinkSettings(**settings)
        self.now = TODAY
        self.log, self.uncompacted = {}, []
        self.position = 0
        self.events = []
        self.keyphrases, self.related, self.stories, self.themes, self.tags = {}, {}, {}, {}, {}
        self.restart()

    @property
    def reader(self):
        return Reader(self.store)

    def restart(self):
        self.linker = Linker(model(), self.store, self.settings, self.words)

    def rebuild(self, compacted=True, backup=None):
        """Lose the store, or go back to a `backup`, and restore it from the log."""
        self.store, position = backup or (PackedStore(), 0)
        log = sorted(self.log.values() if compacted else self.uncompacted, key=lambda record: record[0])
        restore(self.store, ((key, unpack(data, kind)) for at, key, data, kind in log if at >= position), (0, position))
        self.restart()
        self.wait(seconds=1)

    def backup(self):
        store = PackedStore()
        store._tables.update({table: dict(rows) for table, rows in self.store._tables.items()})
        store._indexes.update({name: list(items) for name, items in self.store._indexes.items()})
        return store, self.position

    def publish(self, fields):
        self.now += timedelta(seconds=1)
        return self.send(Analyser(model(), self.words)(Article(**{"received_at": self.now} | fields)))

    def publish_samples(self, *numbers):
        for number in numbers or range(1, len(RECORDS) + 1):
            self.publish(sample(number))

    def order(self, name, /, **fields):
        self.send(order := Order(name, **fields))
        return order

    def gather(self, *article_ids):
        """Put these articles' stories in one theme, as a proposal would."""
        self.linker._updater.themes.gather(list({self.story_id(id_): None for id_ in article_ids}))
        self.send(Tick())

    def undo(self, order):
        return self.send(Undo(order.order_id))

    def send(self, item):
        position = self._append(item)
        step = self.linker.apply(unpack(pack(item), type(item)), position, self.now.timestamp())
        self.store.commit(changes := self.linker.take_changes())
        for row in save_changes(changes, (0, position + 1)):
            self._append(row)
        for key in step.obsolete:
            self.log.pop(key, None)
        self._consume(step)
        return step

    def _append(self, item):
        self.log[item.log_key] = self.position, item.log_key, pack(item), type(item)
        self.uncompacted.append(self.log[item.log_key])
        self.position += 1
        return self.position - 1

    def wait(self, **duration):
        self.now += timedelta(**duration or {"seconds": QUIET_SECONDS})
        now = self.now.timestamp()
        steps = list(map(self.send, self.linker.releases(now)))
        while self.linker.wants_tick(now):
            steps.append(self.send(Tick()))
        return steps

    def texts_in_log(self):
        return [key for key in self.log if key.startswith("article ")]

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
        return msgspec.json.encode([self.keyphrases, self.related, self.stories, self.themes, self.tags]).decode()

    def _consume(self, step):
        assert len({(type(event), event.subject) for event in step.events}) == len(step.events)
        kinds = KeyphrasesEvent, RelatedEvent, StoryEvent, ThemeEvent, TagEvent
        tables = dict(zip(kinds, (self.keyphrases, self.related, self.stories, self.themes, self.tags), strict=True))
        for event in step.events:
            kept = tables[type(event)]
            if event.subject in kept:
                assert event.revision > kept[event.subject].revision or step.outcome == "repeated"
            kept[event.subject] = msgspec.json.decode(msgspec.json.encode(event), type=type(event))
        self.events += step.events
