"""What the first release really wrote opens whole. That release is run from this repository's history."""

import json
import signal
import subprocess
import sys
import tarfile
from io import BytesIO

import pytest

from streams import samples
from streams.service.topics import Topics
from tests.servers import Redis, free_port, wait_until
from tests.service.harness import ROOT, Service
from tests.service.news import final, ranking

RELEASE = "21a6946"
WINDOW = 30
ARTICLES = [json.loads(line) | {"version": 2} for line in samples.PATH.read_text("utf-8").splitlines()]
EXPIRED, WITHDRAWN_WHEN_EXPIRED, WITHDRAWN, DETACHED = "sample-01", "sample-03", "sample-26", "sample-29"
HELD = {"id": "held", "title": "解禁前の発表", "embargo_until": "2999-01-01T00:00:00Z"}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    packed = subprocess.run(["git", "archive", RELEASE, "kpe_core", "streams"], cwd=ROOT, capture_output=True)
    if packed.returncode:
        pytest.skip(f"needs commit {RELEASE} in the repository's history")
    with tarfile.open(fileobj=BytesIO(packed.stdout)) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("release"))
    return folder


@pytest.fixture
def redis(start):
    return start(Redis())


@pytest.fixture
def service(real_kafka, redis, prefix):
    with Service(real_kafka.address, redis.url, prefix, session_timeout=3, window_articles=WINDOW) as service:
        yield service


@pytest.fixture
def old_kpe(service, release):
    """`old_kpe("serve")` starts a command of the first release."""
    started = []

    def start(*arguments):
        environment = service.environment | {"PYTHONPATH": str(release), "KPE_HTTP": f"127.0.0.1:{free_port()}"}
        command = [sys.executable, "-m", "streams", *arguments]
        started.append(subprocess.Popen(command, cwd=release, env=environment, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


@pytest.fixture
def before(service, old_kpe):
    """The last events of the first release, which has stopped."""
    Topics(service.cluster).ensure()
    service.publish(ARTICLES)
    worker = old_kpe("serve")
    service.publish([*({"id": id_, "status": "withheld"} for id_ in (WITHDRAWN, WITHDRAWN_WHEN_EXPIRED)), HELD])
    wait_until(lambda: len(retractions(service)) == 2, 90)
    orders = ("unlink", "sample-18", "sample-23"), ("block", "鳴海峠"), ("detach", DETACHED)
    assert [process.wait() for process in [old_kpe(*order) for order in orders]] == [0, 0, 0]

    def obeyed():
        now = final(service.events())
        unlinked = "sample-18" not in ranking(now["related", "sample-23"]) and not ranking(now["related", DETACHED])
        return unlinked and "鳴海峠" not in ranking(now["keyphrases", "sample-22"])

    wait_until(obeyed)
    worker.terminate()
    assert worker.wait() == 0
    return final(service.events())


def retractions(service):
    return [record for record in service.records("keyphrases") if json.loads(record.value)["retracted"]]


def assert_whole(service, worker, before):
    def settled():
        service.settle()
        wait_until(lambda: not worker.metric("kpe_stale_articles"))
        service.settle()
        return final(service.events())

    after = settled()
    live = {id_ for (kind, id_), event in before.items() if kind == "keyphrases" and not event["retracted"]}
    assert {id_ for (kind, id_), event in after.items() if kind == "keyphrases" and not event["retracted"]} == live
    named = [after["keyphrases", id_]["story_id"] for id_ in sorted(live)]
    assert named == [before["keyphrases", id_]["story_id"] for id_ in sorted(live)]
    assert all(event["size"] == named.count(id_) for (kind, id_), event in after.items() if kind == "story")
    assert any(phrase["tag_id"] for phrase in after["keyphrases", "sample-22"]["keyphrases"])

    # The first release could not mend the list of an article that had expired.
    stale = {WITHDRAWN_WHEN_EXPIRED, DETACHED}
    assert set(ranking(before["related", EXPIRED])) == {"sample-09", "sample-22", *stale}
    assert set(ranking(after["related", EXPIRED])) & {"sample-09", "sample-22", *stale} == {"sample-09", "sample-22"}
    assert json.loads(worker.get(f"/api/article?id={EXPIRED}")[1])["title"] == ARTICLES[0]["title"]
    assert json.loads(worker.get("/api/article?id=sample-22")[1])["body"] == ARTICLES[21]["body"]
    states = [service.json("status", id_)[0]["state"] for id_ in (EXPIRED, WITHDRAWN, "held")]
    assert states == ["expired", "withdrawn", "embargoed"]

    corrected = [ARTICLES[number - 1] | {"version": 3, "source": "訂正"} for number in (22, 23, 29)]
    service.publish([*corrected, ARTICLES[25]])
    after = settled()
    assert after["keyphrases", WITHDRAWN]["retracted"]
    assert ranking(after["related", DETACHED]) == []
    assert "sample-18" not in ranking(after["related", "sample-23"])
    assert "鳴海峠" not in ranking(after["keyphrases", "sample-22"])
    assert ("keyphrases", "held") not in after
    assert not service.records("dead-letters")
    return after


def test_its_redis_state_opens_whole_even_if_the_migration_is_killed(service, redis, before, old_kpe):
    killed = service.start("SIGKILL after 1 streams.redis_store:RedisStore.commit", wait=False)
    assert killed.wait_exit() == -signal.SIGKILL
    worker = service.start()
    after = assert_whole(service, worker, before)
    assert not redis.client.exists(*(f"{service.cluster.prefix}:{key}" for key in ("postings", "table:documents")))

    redis.client.flushall()
    wait_until(lambda: worker.logged("the store is behind Kafka"))
    service.settle()
    assert json.loads(worker.get(f"/api/related?id={EXPIRED}")[1])["related"] == after["related", EXPIRED]["related"]

    assert worker.stop() == 0
    stored = {key: redis.client.dump(key) for key in redis.client.scan_iter()}
    old = old_kpe("serve")
    assert "has format 2" in old.communicate(timeout=60)[1]
    assert (old.returncode, {key: redis.client.dump(key) for key in redis.client.scan_iter()}) == (1, stored)


def test_its_log_opens_whole_with_no_redis_state(service, redis, before):
    redis.client.flushall()
    assert_whole(service, service.start(), before)
