"""Workers that are killed, paused, added and stopped. Each test ends as an undisturbed run does."""

import json
import random
import signal
import time

import psutil
import pytest
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from tests.servers import wait_until
from tests.service.harness import Service
from tests.service.news import assert_undisturbed, invent, subject

pytestmark = pytest.mark.usefixtures("real_kafka")

ANALYSED = "1 streams.service.analyser_process:AnalyserProcess.analyse"
LOGGED = "1 streams.service.analysing:Analysing.handle"
ACKNOWLEDGED = "1 streams.service.faust_adapter.consumer:BatchConsumer.acknowledge"
STORED = "1 streams.redis_store:RedisStore.commit"
SENT = "1 streams.service.kafka:FencedSender.send"
PUBLISHED = "1 streams.service.kafka:FencedSender.send_with_offset"


def is_stopped(worker):
    return psutil.Process(worker.process.pid).status() == psutil.STATUS_STOPPED


def linker_among(workers):
    return wait_until(lambda: next((worker for worker in workers if worker.metric("kpe_linker_active")), None))


def uncommitted_records(service, suffix):
    """What a consumer reads that does not heed transactions."""
    options = {"group.id": "raw", "isolation.level": "read_uncommitted", "enable.partition.eof": True}
    consumer = Consumer({"bootstrap.servers": service.cluster.kafka, "enable.auto.commit": False, **options})
    consumer.assign([TopicPartition(service.cluster.name(suffix), 0, OFFSET_BEGINNING)])
    values = []
    while not (record := consumer.poll(30)).error():
        values.append(json.loads(record.value()))
    consumer.close()
    return values


@pytest.mark.parametrize(
    "moments", [(ANALYSED, LOGGED, ACKNOWLEDGED), (STORED, SENT, PUBLISHED)], ids=["analyse", "link"]
)
def test_kill_at_each_step_of_a_batch(service, moments):
    articles = invent(40 * len(moments))
    for number, moment in enumerate(moments):
        service.publish(articles[40 * number : 40 * (number + 1)])
        assert service.start(f"SIGKILL after {moment}", wait=False).wait_exit() == -signal.SIGKILL
    service.start()
    assert_undisturbed(service, articles)


def test_the_analyser_does_not_outlive_a_killed_worker(service):
    worker = service.start()
    children = psutil.Process(worker.process.pid).children()
    assert children
    worker.kill()
    wait_until(lambda: all(not each.is_running() or each.status() == psutil.STATUS_ZOMBIE for each in children))


@pytest.mark.parametrize(
    "moment",
    [
        f"before {PUBLISHED}",
        pytest.param(f"before {STORED}", marks=pytest.mark.chaos),
        pytest.param(f"after {SENT}", marks=pytest.mark.chaos),
        pytest.param(f"before {LOGGED}", marks=pytest.mark.chaos),
    ],
)
def test_a_worker_paused_past_its_session_writes_nothing_stale(service, moment):
    """It sleeps on a batch whose articles its successor goes on to revise and withdraw."""
    articles = [article | {"version": 1} for article in invent(60)]
    service.publish(articles[:30])
    sleeper = service.start(f"SIGSTOP {moment}", wait=False)
    wait_until(lambda: is_stopped(sleeper))

    later = [*articles[30:], *({"id": article["id"], "status": "canceled"} for article in articles[:5])]
    service.publish(later)
    successor = service.start()
    wait_until(lambda: not service.backlog())
    before = uncommitted_records(service, "related")

    sleeper.process.send_signal(signal.SIGCONT)
    sleeper.wait_ready()
    assert successor.stop() == 0
    linker_among([sleeper])
    assert_undisturbed(service, articles[:30] + later)
    after = uncommitted_records(service, "related")
    # Its analyser may send a batch again, which only repeats the current events.
    current = {subject(event): event for event in before}
    assert after[: len(before)] == before
    assert all(event == current[subject(event)] for event in after[len(before) :])
    assert "exception" not in sleeper.output


def test_workers_join_and_leave_under_load(service):
    articles = invent(1200)
    portions = (articles[at : at + 4] for at in range(0, len(articles), 4))

    def under_load(condition):
        wait_until(lambda: service.publish(next(portions, [])) or condition())

    first = service.start()
    others = [service.start(wait=False) for _ in range(2)]
    under_load(lambda: all(worker.get("/readyz")[0] == 200 for worker in others))
    assert linker_among(service.workers) is first
    assert len(first.logged("linking")) == 1  # Those that joined did not make it load again.

    for leaving in first, others[0]:
        leaving.process.terminate()
        under_load(lambda leaving=leaving: leaving.process.poll() is not None)
        assert leaving.process.returncode == 0
    service.publish([article for portion in portions for article in portion])
    assert_undisturbed(service, articles)
    assert not others[1].metric("kpe_articles_total", outcome="repeated")  # Each handover was clean.


@pytest.mark.chaos
@pytest.mark.timeout(900)
def test_twenty_kills_at_random(service):
    articles, chance = invent(5000), random.Random(5)
    for start in range(0, 5000, 250):
        worker = service.start()
        service.publish(articles[start : start + 250])
        time.sleep(chance.uniform(0, 0.8))
        worker.kill()
    service.start()
    assert_undisturbed(service, articles)


def test_a_backlog_in_many_partitions_is_linked_in_order_of_time(real_kafka, redis_server, prefix):
    """One partition is far longer than a fetch, so that the others would run ahead of it."""
    articles, started = invent(120), int(time.time() * 1000) - 1000
    with Service(real_kafka.address, redis_server.url, prefix, partitions=6) as service:
        for number, article in enumerate(articles):
            padding = random.randbytes(50_000 * (number % 3 == 0)).hex()
            service.publish(
                [article | {"padding": padding}], partition=number % 3 and number % 5 + 1, timestamp=started + number
            )
        service.start()
        assert_undisturbed(service, articles)
        firsts = dict.fromkeys(record.key.decode() for record in service.records("keyphrases"))
        assert list(firsts) == [article["id"] for article in articles]
