"""The adapter leans on members of Faust and aiokafka that may change in any release. These tests then fail."""

import ast
import asyncio
import inspect
from pathlib import Path

import faust
import pytest
from aiokafka.consumer import fetcher
from aiokafka.record.default_records import _DefaultRecordBatchBuilderPy

import streams
from streams.service.faust_adapter import BatchApp
from streams.service.faust_adapter.consumer import BatchConsumer
from streams.service.faust_adapter.fetching import FetchingThread, _DaemonThread
from streams.service.faust_adapter.headers import accept_any_header_name
from tests.service.harness import RawName

HOOKS = {
    BatchApp: {"on_first_start": [], "_new_consumer": [], "_crash": ["reason"]},
    BatchConsumer: {
        "_new_consumer_thread": [],
        "_to_message": ["tp", "record"],
        "getmany": ["timeout"],
        "commit": ["topics", "start_new_transaction"],
        "wait_empty": [],
        "on_partitions_revoked": ["revoked"],
        "on_partitions_assigned": ["assigned", "generation_id"],
        "perform_seek": [],
        "verify_all_partitions_active": [],
    },
    FetchingThread: {"_create_worker_consumer": ["transport"], "_ensure_consumer": [], "on_thread_stop": []},
    _DaemonThread: {"stop": []},
}


@pytest.mark.parametrize("ours", HOOKS, ids=lambda kind: kind.__name__)
def test_the_methods_that_are_overridden_or_called_keep_their_parameters(ours):
    found = {name: list(inspect.signature(getattr(ours.__base__, name)).parameters)[1:] for name in HOOKS[ours]}
    assert found == HOOKS[ours]


def test_faust_builds_our_consumer_and_thread_with_the_members_that_they_use():
    class App(BatchApp):
        async def consume(self, batches): ...

    async def check():
        app = App("topic", {"group_id": "group"}, commits=True)
        assert type(app.consumer) is BatchConsumer
        assert type(app.consumer._thread) is FetchingThread
        assert app.consumer._read_offset == {}
        assert not app.boot_strategy.kafka_producer()
        assert faust.App._on_partitions_revoked
        assert faust.App._on_partitions_assigned

    asyncio.run(check())


def test_nothing_else_imports_faust_or_aiokafka():
    for file in Path(streams.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom) and file.parent.name != "faust_adapter":
                module = getattr(node, "module", None) or node.names[0].name
                assert module.split(".")[0] not in ("faust", "aiokafka", "mode"), file


@pytest.mark.parametrize("compression", range(5))
def test_a_batch_with_a_header_name_in_shift_jis_is_read_whole(compression):
    builder = _DefaultRecordBatchBuilderPy(2, compression, 0, -1, -1, -1, 1 << 20)
    for offset, name in enumerate(["名前", RawName("件名".encode("shift_jis")), "last"]):
        builder.append(offset, 1, b"key", b"value" * 100, [(name, b"\xff")])
    accept_any_header_name()
    batch = fetcher.MemoryRecords(bytes(builder.build())).next_batch()
    assert batch.validate_crc()
    assert [(record.value, record.headers) for record in batch] == [
        (b"value" * 100, [(name, b"\xff")]) for name in ("名前", r"\x8c\x8f\x96\xbc", "last")
    ]
