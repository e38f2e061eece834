"""The linker's state in Redis, changed by one writer at a time and one whole batch at a time.

    PREFIX:meta         a hash: the format version, Kafka's cluster id, and the writer's token and count of commits
    PREFIX:table:NAME   a hash of packed rows
    PREFIX:index:N      the indexes whose names hash to N, in a set sorted by its members' bytes: index, time, id

Redis packs a small sorted set into a quarter of the memory. A set for each index would be millions of keys.
"""

import re
import secrets
import ssl
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from hashlib import blake2b
from typing import Any
from urllib.parse import urlsplit

import redis
import zstandard
from redis.backoff import NoBackoff
from redis.retry import Retry

from kpe_core.linking.storage import format1
from kpe_core.linking.storage.store import END_OF_TIME, Changes, Posting, Table
from kpe_core.packing import FORMAT, pack, unpack

type Write = tuple[str, str, Sequence[str | bytes]]
"""A command, its key and its arguments."""

COMPRESS_FROM = 200
"""Bytes. Shorter rows only grow."""
INDEX_BYTES, TIME_BYTES = 8, 5
INDEX_SETS = 8192

CLAIM = """
local format = redis.call('HGET', KEYS[1], 'format') or ARGV[1]
local cluster = redis.call('HGET', KEYS[1], 'cluster') or ARGV[3]
if (tonumber(format) or math.huge) <= tonumber(ARGV[1]) and (cluster == ARGV[3] or ARGV[3] == '') then
    redis.call('HSET', KEYS[1], 'format', ARGV[1], 'token', ARGV[2])
    if cluster ~= '' then redis.call('HSET', KEYS[1], 'cluster', cluster) end
end
return {format, cluster}
"""

# Redis never undoes half a script, so all that can fail comes before the first write. That includes lack of
# memory: Redis refuses a script's first write then, but none after it, so the first is one that can be refused.
COMMIT = """
local token = redis.call('HGET', KEYS[1], 'token')
if token ~= ARGV[1] and token ~= ARGV[2] then return token or '' end
local kinds, writes, at = {H = 'hash', Z = 'zset'}, {}, 3
for i = 2, #KEYS do
    local command, count, kind = ARGV[at], tonumber(ARGV[at + 1]), redis.call('TYPE', KEYS[i]).ok
    if kind ~= 'none' and kind ~= kinds[command:sub(1, 1)] then
        return redis.error_reply('WRONGTYPE ' .. KEYS[i] .. ' holds a ' .. kind)
    end
    writes[i - 1] = {command, KEYS[i], unpack(ARGV, at + 2, at + 1 + count)}
    if redis.acl_check_cmd and not redis.acl_check_cmd(unpack(writes[i - 1])) then
        return redis.error_reply('NOPERM this user may not run ' .. command .. ' on ' .. KEYS[i])
    end
    at = at + 2 + count
end
redis.call('HSET', KEYS[1], 'token', ARGV[2])
for _, write in ipairs(writes) do redis.call(unpack(write)) end
return ARGV[2]
"""
MAX_ARGUMENTS = 4000
"""Of one command: Lua's `unpack` takes fewer than 8,000. Even, so that pairs stay together."""


class StoreUnavailableError(ConnectionError):
    """Redis is down, loading, out of memory or unable to save. Wait, and try again."""


class StoreSettingError(ValueError):
    """Waiting will not help: the URL, the password, or Redis's own settings must change."""


class StoreFormatError(StoreSettingError):
    """The state was written by a version of kpe that this one cannot read. It is left untouched."""


class FencedError(Exception):
    """Redis no longer holds what this writer last committed, and nothing was written. Claim and load again."""


class RedisStore:
    """A `Store` that any thread may read. To write, `claim` it first, and then write from one thread at a time."""

    def __init__(self, url: str, prefix: str) -> None:
        if not re.fullmatch(r"[\w.-]+", prefix, re.ASCII):  # Without a colon, no prefix's keys can be another's.
            raise StoreSettingError(f"the prefix {prefix!r} may hold only letters, digits, '.', '_' and '-'")
        self._redis, self.address = connect(url)
        self._prefix, self._meta = prefix, f"{prefix}:meta"
        self._commit = self._redis.register_script(COMMIT)
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._writer, self._commits = "nobody", 0
        self._cluster_id = b""

    def get[T](self, table: Table[T], keys: Sequence[str]) -> list[T | None]:
        rows = self._read("HMGET", self._key(table), *keys) if keys else []
        return [None if row is None else _row(row, table) for row in rows]

    def scan[T](self, table: Table[T]) -> Iterator[T]:
        cursor = None
        while cursor != 0:
            cursor, rows = self._read("HSCAN", self._key(table), cursor or 0, "COUNT", 1000)
            yield from (_row(row, table) for row in rows.values())

    def newest(self, index_name: str, offset: int, limit: int, until: int = END_OF_TIME) -> list[tuple[int, str]]:
        first, last = _range(index_name, -END_OF_TIME, until)
        members = self._read("ZREVRANGEBYLEX", self._set(first[1:]), last, first, "LIMIT", offset, limit)
        id_at = INDEX_BYTES + TIME_BYTES
        return [(int.from_bytes(each[INDEX_BYTES:id_at]) - END_OF_TIME - 1, each[id_at:].decode()) for each in members]

    def count(self, index_name: str, since: int, until: int) -> int:
        first, last = _range(index_name, since, until)
        return int(self._read("ZLEXCOUNT", self._set(first[1:]), first, last))

    def ping(self) -> None:
        """Raise unless the state can be read from the primary."""
        if self._read("INFO", "replication").get("role") == "slave":
            with self._errors():
                raise redis.ReadOnlyError("it is a replica")

    def bind(self, cluster_id: str) -> None:
        """Refuse from now on any state that came from another Kafka cluster."""
        self._cluster_id = cluster_id.encode()

    def claim(self) -> None:
        """Become the one writer: from now on, any other's commit is refused. Claim first, and then load."""
        memory = self._read("INFO", "memory")
        if memory.get("maxmemory") and memory.get("maxmemory_policy", "").startswith("allkeys"):
            raise StoreSettingError(f"Redis at {self.address} may evict kpe's state: set maxmemory-policy noeviction")
        self._writer, self._commits = secrets.token_hex(8), 0
        with self._errors():
            found: Any = self._redis.eval(CLAIM, 1, self._meta, str(FORMAT), self._tokens[0], self._cluster_id)
        self._check_meta(*found)

    def check(self) -> None:
        """Raise `FencedError` if a commit would."""
        self._check_token(self._read("HGET", self._meta, "token"))

    def commit(self, changes: Changes) -> None:
        """After `StoreUnavailableError` it may or may not have happened: commit the same again, or claim anew."""
        writes: list[Write] = []
        for table, rows in changes.rows.items():
            pairs = [
                part for key, row in rows.items() if row is not None for part in (key.encode(), self._pack(table, row))
            ]
            gone = [key for key, row in rows.items() if row is None]
            writes += ("HSET", self._key(table), pairs), ("HDEL", self._key(table), gone)
        postings: defaultdict[tuple[str, str], list[bytes]] = defaultdict(list)
        for posting, present in changes.postings.items():
            member = _member(posting)
            postings["ZADD" if present else "ZREM", self._set(member)] += (b"0", member) if present else (member,)
        self._write([*writes, *((command, key, values) for (command, key), values in postings.items())])

    def delete_format_1(self) -> None:
        """Free the keys that a migration has read."""
        keys = [f"{self._prefix}:table:{name}" for name in format1.TABLE_NAMES]
        self._read("UNLINK", f"{self._prefix}:postings", *keys)

    def close(self) -> None:
        self._redis.close()

    @property
    def _tokens(self) -> tuple[str, str]:
        """After the last commit, and after the next: Redis has the second if only the reply to a commit was lost."""
        return f"{self._writer} {self._commits}", f"{self._writer} {self._commits + 1}"

    def _key(self, table: Table[Any]) -> str:
        return f"{self._prefix}:table:{table.name}"

    def _set(self, member: bytes) -> str:
        return f"{self._prefix}:index:{int.from_bytes(member[:2]) % INDEX_SETS}"

    def _pack(self, table: Table[Any], row: object) -> bytes:
        data = pack(row)
        return self._compressor.compress(data) if table.compressed and len(data) >= COMPRESS_FROM else data

    def _read(self, *command: str | bytes | int) -> Any:
        with self._errors():
            pipeline = self._redis.pipeline(transaction=False)
            pipeline.hmget(self._meta, ["format", "cluster"])
            pipeline.pipeline_execute_command(*command)
            found, reply = pipeline.execute(raise_on_error=False)
            # Raised from here, an error is not annotated with the command, which may quote an article's id.
            for error in (found, reply):
                if isinstance(error, Exception):
                    raise error
        self._check_meta(*found)
        return reply

    def _write(self, writes: list[Write]) -> None:
        keys = [self._meta]
        arguments: list[str | bytes | int] = [*self._tokens]
        for command, key, values in writes:
            for start in range(0, len(values), MAX_ARGUMENTS):
                chunk = values[start : start + MAX_ARGUMENTS]
                keys.append(key)
                arguments += command, len(chunk), *chunk
        with self._errors():
            self._check_token(self._commit(keys, arguments))
        self._commits += 1

    def _check_token(self, token: bytes | None) -> None:
        if not token:
            raise FencedError(f"Redis at {self.address} has lost kpe's state")
        if token.decode() not in self._tokens:
            lost = token.decode().startswith(self._writer)
            raise FencedError(f"Redis at {self.address} has {'lost its last writes' if lost else 'another writer'}")

    def _check_meta(self, found: bytes | None, cluster_id: bytes | None) -> None:
        if self._cluster_id and cluster_id and cluster_id != self._cluster_id:
            raise StoreSettingError(
                f"the state under {self._prefix!r} in Redis at {self.address} belongs to another Kafka cluster: use "
                f"another KPE_PREFIX or Redis. If that cluster is gone for good, run HDEL {self._meta} cluster"
            )
        if found and not (found.isdigit() and int(found) <= FORMAT):
            raise StoreFormatError(
                f"the state under {self._prefix!r} in Redis at {self.address} has format {found.decode()}, and this "
                f"kpe reads format {FORMAT}: run the version that wrote it, or use another prefix"
            )

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except redis.AuthenticationError:
            raise StoreSettingError(f"Redis at {self.address} refused the login: check KPE_REDIS's password") from None
        except redis.RedisError as error:
            if isinstance(error, redis.ReadOnlyError) or "READONLY" in str(error):
                # After a failover the address leads to the new primary, but only for a new connection.
                self._redis.connection_pool.disconnect(inuse_connections=False)
            lasting = isinstance(error, redis.exceptions.NoPermissionError) or re.search(
                "WRONGTYPE|CERTIFICATE_VERIFY_FAILED|DB index is out of range", str(error)
            )
            kind = StoreSettingError if lasting else StoreUnavailableError
            raise kind(f"cannot use Redis at {self.address}: {error}") from None


def connect(url: str) -> tuple[redis.Redis, str]:
    """A client, and its address with no password in it."""
    try:
        parts = urlsplit(url)
        if "@" in parts.path + parts.query + parts.fragment and parts.scheme != "unix":
            raise ValueError  # An unescaped password, whose start would be taken for the host and port.
        # Python's strict checks of a certificate's form refuse many private authorities. Trust is still verified.
        tls = {"ssl_exclude_verify_flags": [ssl.VERIFY_X509_STRICT]} if parts.scheme == "rediss" else {}
        client = redis.Redis.from_url(
            url, protocol=2, socket_connect_timeout=2, socket_timeout=10, retry=Retry(NoBackoff(), 0), **tls
        )
        client.connection_pool.make_connection()  # Does not connect, but rejects unknown options.
    except ValueError, TypeError, redis.RedisError:
        raise StoreSettingError(
            "KPE_REDIS must look like redis://[[USER]:PASSWORD@]HOST:PORT/DB, with the password percent-encoded; "
            "for TLS use rediss://, and perhaps ?ssl_ca_certs=FILE"
        ) from None
    return client, parts.netloc.rpartition("@")[2] or parts.path


def _row[T](data: bytes, table: Table[T]) -> T:
    # No MessagePack value starts as a Zstandard frame does: its first byte would be a whole integer.
    return unpack(zstandard.decompress(data) if data.startswith(zstandard.FRAME_HEADER) else data, table.kind)


def _index(name: str) -> bytes:
    return blake2b(name.encode(), digest_size=INDEX_BYTES).digest()


def _member(posting: Posting) -> bytes:
    index_name, time, id_ = posting
    return _index(index_name) + (time + END_OF_TIME + 1).to_bytes(TIME_BYTES) + id_.encode()


def _range(index_name: str, since: int, until: int) -> tuple[bytes, bytes]:
    """No UTF-8 has the byte FF, so it comes after every id."""
    return b"[" + _member((index_name, since, "")), b"[" + _member((index_name, until, "")) + b"\xff"
