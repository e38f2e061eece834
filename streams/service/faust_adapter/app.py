"""A Faust app with one agent, which reads one topic in batches."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, suppress
from typing import Any, cast

import faust
from faust.types import StreamT

from streams.service.faust_adapter.consumer import Batch, BatchConsumer


class BatchApp(faust.App):
    """`options` are those of aiokafka's consumer. With `commits`, acknowledged batches are committed to the group."""

    class BootStrategy(faust.app.BootStrategy):
        enable_kafka_producer = False  # It swallows the error that tells a writer it has been fenced.

    def __init__(self, topic: str, options: Mapping[str, Any], *, commits: bool) -> None:
        super().__init__(
            options["group_id"],
            web_enabled=False,
            topic_allow_declare=False,
            topic_disable_leader=True,
            key_serializer="raw",
            value_serializer="raw",
            broker_commit_interval=0.5,
            loop=asyncio.get_running_loop(),
        )
        self._consumer_arguments = {"options": options, "commits": commits, "ignores": self.ignores}
        self.agent(self.topic(topic, acks=False), name=options["group_id"])(self._agent)

    @property
    def input(self) -> BatchConsumer:
        return cast(BatchConsumer, self.consumer)

    def ignores(self, value: bytes | None) -> bool:
        """Whether a record may be left out of the batches."""
        return False

    @abstractmethod
    async def consume(self, batches: AsyncIterator[Batch]) -> None:
        """The agent's work. What it raises ends `run`."""

    async def run(self) -> None:
        """Work until stopped, or raise what crashed the app."""
        await self.start()
        await self.wait_until_stopped()
        if self.crash_reason:
            raise self.crash_reason

    async def drain_and_stop(self, seconds: float) -> None:
        """Give the batch in hand this long to finish, and leave the consumer group."""
        await self.input.drain(seconds)
        with suppress(TimeoutError):
            await asyncio.wait_for(self.stop(), 5)

    async def _agent(self, stream: StreamT[bytes]) -> None:
        try:
            async with aclosing(self.input.batches(stream)) as batches:
                await self.consume(batches)
        except Exception as error:  # Faust would start the agent again at once, and say nothing.
            self._crash(error)

    async def on_first_start(self) -> None:
        """There are no tables, so no folder is made for them."""

    def _new_consumer(self) -> BatchConsumer:
        return BatchConsumer(
            self.transport,
            callback=self.topics.on_message,
            on_partitions_revoked=self._on_partitions_revoked,
            on_partitions_assigned=self._on_partitions_assigned,
            beacon=self.beacon,
            loop=self.loop,
            **self._consumer_arguments,  # type: ignore[arg-type]
        )
