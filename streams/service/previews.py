"""Previews for a worker that is not linking. Only the linker has the window, so the draft is passed to it.

It goes by Redis's publish and subscribe, which writes nothing to memory or disk.
"""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

import msgspec
import redis

from kpe_core.analysis import Document
from kpe_core.linking.preview import Preview
from kpe_core.packing import FORMAT, pack, unpack
from streams.redis_store import StoreUnavailableError, connect

PATIENCE = 4
"""Seconds that a worker waits for the linker's answer."""


class PreviewRelay:
    def __init__(self, redis_url: str, prefix: str) -> None:
        self._redis, _ = connect(redis_url)
        database = self._redis.get_connection_kwargs().get("db", 0)  # All of a server's databases share its channels.
        self._channel = f"{prefix}:previews:{database}:{FORMAT}"

    def ask(self, document: Document) -> Preview | None:
        """Gives None if no worker is linking. It blocks."""
        reply_to, deadline = f"{self._channel}:{secrets.token_hex(8)}", time.monotonic() + PATIENCE
        try:
            with self._redis.pubsub() as replies:
                replies.subscribe(reply_to)
                while (left := deadline - time.monotonic()) > 0:
                    message = replies.get_message(timeout=left)
                    if message and message["type"] == "message":
                        return msgspec.json.decode(message["data"], type=Preview | None)
                    if message and not self._redis.publish(self._channel, pack((reply_to, document))):
                        break
        except redis.RedisError as error:
            raise StoreUnavailableError(f"cannot pass a preview through Redis: {error}") from None
        return None

    async def answer(
        self, is_linking: Callable[[], bool], preview: Callable[[Document], Awaitable[Preview | None]]
    ) -> None:
        """Answer the other workers whenever this one is linking, until cancelled."""
        while True:
            if is_linking():
                # The watch on the store reports an outage, and the worker that asked reports a lack of answer.
                with suppress(Exception), self._redis.pubsub(ignore_subscribe_messages=True) as drafts:
                    await asyncio.to_thread(drafts.subscribe, self._channel)
                    while is_linking():
                        if message := await asyncio.to_thread(drafts.get_message, timeout=0.5):
                            reply_to, document = unpack(message["data"], tuple[str, Document])
                            reply = msgspec.json.encode(await preview(document))
                            await asyncio.to_thread(self._redis.publish, reply_to, reply)
            await asyncio.sleep(0.5)
