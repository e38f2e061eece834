"""A pytest plugin. The servers are shared by the whole run, so each test works under a `prefix` of its own."""

import os
import secrets
import warnings
from contextlib import ExitStack

import pytest

from kpe_core.linking.storage.store import PackedStore
from streams.redis_store import RedisStore
from streams.service.embedded import EmbeddedBroker
from tests.servers import Kafka, PostgreSQL, Redis, UnavailableError
from tests.servers.server import program


def _needing(get, what):
    try:
        return get(what)
    except UnavailableError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))


def _start(stack, server):
    return _needing(stack.enter_context, server)


@pytest.fixture
def tool():
    """`tool("promtool")` is its path. If it is not installed: a skip, or in CI a failure."""
    return lambda name: _needing(program, name)


@pytest.fixture
def start():
    """`start(Redis(tls=True))` runs a server for this test alone. If it cannot be had: a skip, or in CI a failure."""
    with ExitStack() as stack:
        yield lambda server: _start(stack, server)


@pytest.fixture
def prefix():
    return f"test-{secrets.token_hex(4)}"


@pytest.fixture(scope="session")
def kafka():
    """Something with an `address`: Apache Kafka, or where that cannot be had the embedded broker."""
    with ExitStack() as stack:
        try:
            broker = _start(stack, Kafka())
        except pytest.skip.Exception as reason:
            warnings.warn(f"no Apache Kafka ({reason}); running what can be run on the embedded broker", stacklevel=1)
            broker = stack.enter_context(EmbeddedBroker())
        yield broker


@pytest.fixture(scope="session")
def real_kafka(kafka):
    """`kafka`, for a test that the embedded broker cannot serve."""
    if not isinstance(kafka, Kafka):
        pytest.skip("needs Apache Kafka")
    return kafka


@pytest.fixture(scope="session")
def redis_server():
    with ExitStack() as stack:
        yield _start(stack, Redis())


@pytest.fixture(params=["memory", "redis"])
def store(request, prefix):
    """An empty store of each kind, ready to be written to."""
    if request.param == "memory":
        return PackedStore()
    store = RedisStore(request.getfixturevalue("redis_server").url, prefix)
    store.claim()
    return store


@pytest.fixture(scope="session")
def postgresql():
    with ExitStack() as stack:
        yield _start(stack, PostgreSQL())


@pytest.fixture(params=["sqlite", "postgresql"])
def database_url(request, tmp_path):
    """The URL of an empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/kpe.db"
    return request.getfixturevalue("postgresql").new_database()
