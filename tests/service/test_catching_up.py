"""A store that is behind may hold withdrawn text, so no worker's API answers from it."""

import json
import signal
from types import SimpleNamespace
from unittest.mock import Mock

from kpe_core.linking.storage.store import Changes, MemoryStore
from streams.service.freshness import Freshness
from streams.service.progress import PROGRESS, Progress
from streams.service.topics import LOG
from tests.servers import wait_until
from tests.service.news import invent


def test_every_worker_refuses_an_old_or_empty_store_before_the_linker_has_noticed(real_kafka, service, redis_server):
    def answer(worker, id_):
        status, body = worker.get(f"/api/article?id={id_}")
        return status, json.loads(body).get("error")

    def replace_state(dump):
        transaction = redis.pipeline().delete(*redis.keys(pattern))
        for key, value in dump.items():
            transaction.restore(key, 0, value)
        transaction.execute()

    redis, pattern, articles = redis_server.client, f"{service.cluster.prefix}:*", invent(20)
    withdrawn, kept = articles[0]["id"], articles[1]["id"]
    linker, standby = service.start(session_timeout=20), service.start(session_timeout=20)
    service.publish(articles)
    service.settle()
    backup = {key: redis.dump(key) for key in redis.keys(pattern)}
    service.publish([{"id": withdrawn, "status": "canceled"}])
    service.settle()

    for state in backup, {}:
        wait_until(lambda: answer(standby, withdrawn) == (404, "not_found"))
        linker.process.send_signal(signal.SIGSTOP)
        replace_state(state)
        assert answer(standby, withdrawn) == answer(standby, kept) == (503, "catching_up")
        linker.process.send_signal(signal.SIGCONT)
        for worker in linker, standby:
            assert wait_until(lambda worker=worker: (found := answer(worker, withdrawn)[0]) != 503 and found) == 404
            wait_until(lambda worker=worker: answer(worker, kept) == (200, None))
        service.settle()


def test_what_counts_as_behind():
    def current(**progress):
        changes = Changes()
        changes.put(PROGRESS, LOG, Progress("log", **progress))
        store.commit(changes)
        return freshness.is_current()

    def kafka_shows(base, offset, end=90):
        mark = SimpleNamespace(metadata=str(base), offset=offset)
        group = Mock(committed=lambda _: [mark], ends=lambda _: [end], cluster=SimpleNamespace(name=str))
        freshness.update(group, "log")

    freshness = Freshness(store := MemoryStore())
    assert not current(offset=50)  # Kafka has not answered.
    kafka_shows(0, 40)
    assert not current(offset=39)
    assert current(offset=60)
    assert not current(offset=50)  # The store itself has been further.
    assert not current(base=100, offset=5, confirmed=6)
    kafka_shows(100, 6)
    assert current(base=100, offset=6, confirmed=6)
    kafka_shows(0, -1001)  # The group is lost.
    assert not current(offset=89)
    assert current(offset=90)
