"""What only the Redis store must do: fence, survive faults whole, and keep secrets."""

import os
import shutil
import traceback

import pytest
import redis

from kpe_core.packing import FORMAT
from streams.redis_store import FencedError, RedisStore, StoreFormatError, StoreSettingError, StoreUnavailableError
from tests.servers import Redis, wait_until
from tests.stores.test_contract import WORDS, write

POSTED = {("index", 1, "a"): True}


def writer(url, prefix="kpe"):
    store = RedisStore(url, prefix)
    store.claim()
    return store


def snapshot(server, prefix="kpe"):
    return {key: server.client.dump(key) for key in server.client.keys(f"{prefix}:*")}


def test_only_the_last_to_claim_may_write(redis_server, prefix):
    old = writer(redis_server.url, prefix)
    write(old, a="old")
    new, reader = writer(redis_server.url, prefix), RedisStore(redis_server.url, prefix)
    before = snapshot(redis_server, prefix)
    for store in (old, reader):
        for call in (store.check, lambda store=store: write(store, WORDS, POSTED, a="stale")):
            with pytest.raises(FencedError, match="another writer"):
                call()
    assert snapshot(redis_server, prefix) == before
    write(new, a="new")
    new.check()
    assert reader.get(WORDS, ["a"]) == ["new"]


def test_a_commit_whose_reply_was_lost_can_be_repeated(redis_server, prefix, monkeypatch):
    store, evalsha = writer(redis_server.url, prefix), redis.Redis.evalsha

    def lose_reply(*arguments):
        evalsha(*arguments)
        raise redis.TimeoutError

    with monkeypatch.context() as patch:
        patch.setattr(redis.Redis, "evalsha", lose_reply)
        with pytest.raises(StoreUnavailableError):
            write(store, a="1")
    write(store, a="1")
    write(store, b="2")
    assert store.get(WORDS, ["a", "b"]) == ["1", "2"]


def test_an_outage_raises_and_the_writer_carries_on_after_it(start):
    server = start(Redis())
    store = writer(server.url)
    write(store, a="1")
    server.stop()
    for call in (store.ping, store.check, lambda: store.get(WORDS, ["a"]), lambda: write(store, b="2")):
        with pytest.raises(StoreUnavailableError, match=server.address):
            call()
    server.start()
    write(store, b="2")
    assert store.get(WORDS, ["a", "b"]) == ["1", "2"]


def test_a_writer_notices_a_restored_or_flushed_redis(start, tmp_path):
    server = start(Redis({"appendfsync": "always"}))
    store = writer(server.url)
    write(store, a="1")
    shutil.copytree(server.folder, tmp_path, dirs_exist_ok=True)
    write(store, b="2")
    server.kill()
    shutil.copytree(tmp_path, server.folder, dirs_exist_ok=True)
    server.start()
    with pytest.raises(FencedError, match="lost its last writes"):
        write(store, c="3")
    assert list(store.scan(WORDS)) == ["1"]
    store.claim()
    server.client.flushall()
    with pytest.raises(FencedError, match="lost kpe's state"):
        write(store, c="3")
    assert snapshot(server) == {}


def test_commits_are_whole_up_to_and_past_the_memory_limit(start):
    server = start(Redis({"maxmemory": "4mb"}))
    store, done = writer(server.url), []

    def fill():
        for batch in map(str, range(100)):
            rows = {f"{batch} {n}": os.urandom(1000).hex() for n in range(100)}
            write(store, WORDS, {("index", 0, key): True for key in rows}, **rows)
            done.extend(rows)

    with pytest.raises(StoreUnavailableError, match="maxmemory"):
        fill()
    server.client.config_set("maxmemory", 1)
    with pytest.raises(StoreUnavailableError, match="maxmemory"):  # Deletions alone, which Redis would let through.
        write(store, **{done[0]: None})
    assert len(set(store.scan(WORDS))) == len(store.newest("index", 0, 10_000)) == len(done) > 0
    server.client.config_set("maxmemory", 0)
    write(store, a="1")


@pytest.mark.parametrize("fault", ["SET {index} text", "ACL SETUSER default -zadd"])
def test_a_commit_that_would_fail_half_way_writes_nothing(start, fault):
    server = start(Redis())
    store = writer(server.url)
    write(store, WORDS, POSTED)
    [index] = server.client.keys("kpe:index:*")
    server.client.execute_command(*fault.format(index=index.decode()).split())
    before = snapshot(server)
    with pytest.raises(StoreSettingError, match="kpe:index"):
        write(store, WORDS, POSTED, a="1")
    assert snapshot(server) == before


def test_the_documented_acl_is_enough(start):
    server = start(Redis())
    server.client.execute_command("ACL SETUSER kpe on >pw ~kpe:* +@read +@write +@scripting +ping +info +select")
    store = writer(f"redis://kpe:pw@{server.address}/1")
    write(store, WORDS, POSTED, a="1", b=None)
    store.ping()
    assert (list(store.scan(WORDS)), store.newest("index", 0, 9)) == (["1"], [(1, "a")])


def test_a_newer_format_is_refused_untouched(redis_server, prefix):
    write(writer(redis_server.url, prefix), a="1")
    redis_server.client.hset(f"{prefix}:meta", "format", FORMAT + 1)
    before, store = snapshot(redis_server, prefix), RedisStore(redis_server.url, prefix)
    for call in (store.ping, store.claim, lambda: store.get(WORDS, ["a"]), lambda: list(store.scan(WORDS))):
        with pytest.raises(StoreFormatError, match=f"format {FORMAT + 1}"):
            call()
    with pytest.raises(FencedError):
        write(store, a="2")
    assert snapshot(redis_server, prefix) == before


def test_prefixes_share_nothing(redis_server, prefix):
    ours, theirs = writer(redis_server.url, prefix), writer(redis_server.url, f"{prefix}.table")
    write(theirs, WORDS, POSTED, a="1")
    write(ours, b="2")
    assert (list(ours.scan(WORDS)), ours.newest("index", 0, 9)) == (["2"], [])
    assert (list(theirs.scan(WORDS)), theirs.newest("index", 0, 9)) == (["1"], [(1, "a")])


@pytest.mark.parametrize("prefix", ["", "kpe:table", "k*", "kpe\n"])
def test_a_prefix_that_could_collide_is_refused(redis_server, prefix):
    with pytest.raises(StoreSettingError, match="prefix"):
        RedisStore(redis_server.url, prefix)


def test_a_redis_that_evicts_is_refused(start):
    server = start(Redis({"maxmemory": "64mb", "maxmemory-policy": "allkeys-lru"}))
    with pytest.raises(StoreSettingError, match="noeviction"):
        writer(server.url)


def test_tls_and_a_password_and_no_error_shows_the_password(start):
    password = "hush/hush@hush"
    server = start(Redis(password=password, tls=True))
    store = writer(server.url)
    write(store, a="1")
    assert store.get(WORDS, ["a"]) == ["1"]
    for url, cause in {
        f"rediss://:hush-wrong@{server.url.partition('@')[2]}": "refused the login",
        f"rediss://{server.url.partition('@')[2]}": "refused the login",
        server.url.partition("?")[0]: "CERTIFICATE_VERIFY_FAILED",
        server.url.replace("/0?", "/99?"): "DB index",
        f"{server.url}&hush=1": "must look like",
        f"rediss://:{password}@{server.address}": "must look like",
        f"hush@{server.address}": "must look like",
    }.items():
        with pytest.raises(StoreSettingError, match=cause) as raised:
            writer(url)
        assert "hush" not in "".join(traceback.format_exception(raised.value))


def test_the_state_of_another_kafka_cluster_is_neither_read_nor_claimed(start):
    server = start(Redis())
    ours, theirs = RedisStore(server.url, "kpe"), RedisStore(server.url, "kpe")
    ours.bind("one")
    ours.claim()
    theirs.bind("other")
    for call in theirs.claim, theirs.ping, lambda: theirs.get(WORDS, ["a"]):
        with pytest.raises(StoreSettingError, match=r"another Kafka cluster.*HDEL kpe:meta cluster"):
            call()
    write(ours, a="1")
    server.client.hdel("kpe:meta", "cluster")
    theirs.claim()
    assert theirs.get(WORDS, ["a"]) == ["1"]


@pytest.mark.parametrize("call", [RedisStore.ping, lambda store: write(store, a="1")])
def test_a_connection_to_a_primary_that_has_become_a_replica_is_dropped(start, call):
    """The next one is made afresh, and so goes wherever the address now leads."""
    old, new = start(Redis()), start(Redis())
    store = writer(old.url)
    old.client.replicaof(*new.address.split(":"))
    with pytest.raises(StoreUnavailableError):
        call(store)
    wait_until(lambda: len(old.client.client_list("normal")) == 1)
