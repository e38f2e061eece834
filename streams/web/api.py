"""The API's requests: how each is read, on which threads its work runs, and how long it may take."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import msgspec
from aiohttp import web

from kpe_core.desk import orders
from kpe_core.linking.inputs import Order, Undo
from kpe_core.linking.reader import Reader
from streams.redis_store import StoreSettingError, StoreUnavailableError
from streams.web import pasted, searching
from streams.web.access import Access
from streams.web.backend import Backend
from streams.web.errors import ApiError
from streams.web.limited_pool import LimitedPool
from streams.web.query import Query

JSON = "application/json"
STORE_PATIENCE = 3
"""Seconds before a store that does not answer counts as unavailable."""
LINKER_PATIENCE = 5
"""Seconds that a preview, or the answer to an order, waits for the linker."""
_STATUS = {"bad_request": 400, "not_found": 404, "impossible": 409}

type Lookup = Callable[[Reader, Query], object]


class Api:
    """Each public method answers one kind of request, with what JSON can hold."""

    def __init__(self, backend: Backend, access: Access) -> None:
        self._backend, self._access, self._reader = backend, access, backend.reader
        self._pasted = pasted.Pasted(backend.model, backend.words)
        self._lookups = LimitedPool("lookup", threads=2, capacity=64, rest=0)
        self._searches = LimitedPool("search", threads=1, capacity=16, rest=0)
        self._comparisons = LimitedPool("compare", threads=1, capacity=4, rest=4)
        self._drafts = LimitedPool("preview", threads=1, capacity=4, rest=2)
        self._orders = LimitedPool("order", threads=1, capacity=32, rest=0)

    async def look_up(self, lookup: Lookup, request: web.Request) -> object:
        return await self._read(partial(lookup, self._reader, request.query))

    async def search(self, request: web.Request) -> object:
        job = partial(searching.search, self._backend.search, self._reader, request.query)
        return await self._read(job, self._searches)

    async def session(self, request: web.Request) -> object:
        return {"editor": self._access.editor(request), "editors": bool(self._access.editors)}

    async def extract(self, request: web.Request) -> object:
        asked = await _body(request, pasted.Comparison, pasted.too_long(pasted.MAX_COMPARED))
        return await self._comparisons.run(partial(self._pasted.compare, asked))

    async def preview(self, request: web.Request) -> object:
        fields = await _body(request, dict[str, Any], pasted.too_long(pasted.MAX_PREVIEWED))
        document = await self._drafts.run(partial(self._pasted.analyse, fields))
        await self._read(lambda: None)
        try:
            preview = await asyncio.wait_for(self._backend.preview(document), LINKER_PATIENCE)
        except TimeoutError:
            preview = None
        except StoreUnavailableError, StoreSettingError:
            raise _store_unavailable() from None
        if not preview:
            raise ApiError(503, "no_linker", "no worker is linking just now; try again shortly")
        return await self._read(partial(pasted.previewed, self._reader, document.article, preview))

    async def give_order(self, request: web.Request) -> object:
        editor = self._access.check_editor(request)
        fields = await _body(
            request, dict[str, Any], ApiError(413, "too_large", "the request is too large for an order")
        )
        order = await self._read(lambda: orders.checked(self._reader, orders.read_order(fields, editor)))
        return await self._send(order, order.order_id)

    async def undo_order(self, request: web.Request) -> object:
        editor, order_id = self._access.check_editor(request), request.match_info["order_id"]
        return await self._send(await self._read(partial(orders.undoing, self._reader, order_id, editor)), order_id)

    def close(self) -> None:
        for pool in self._lookups, self._searches, self._comparisons, self._drafts, self._orders:
            pool.close()

    async def _send(self, item: Order | Undo, order_id: str) -> object:
        """Put it in the log, and wait for the linker, so that the editor's next look-up shows its effect."""
        try:
            await self._orders.run(partial(self._backend.send, item))
        except ConnectionError, ValueError:
            message = "Kafka has not confirmed the order: see whether /api/orders has it before you give it again"
            raise ApiError(503, "log_unavailable", message) from None
        applied, deadline = False, time.monotonic() + LINKER_PATIENCE
        while not applied and time.monotonic() < deadline:
            await asyncio.sleep(0.03)
            try:
                applied = await self._read(partial(orders.is_applied, self._reader, item))
            except ApiError:
                break
        return {"order_id": order_id, "applied": applied}

    async def _read[T](self, job: Callable[[], T], pool: LimitedPool | None = None) -> T:
        try:
            return await asyncio.wait_for((pool or self._lookups).run(partial(self._if_current, job)), STORE_PATIENCE)
        except StoreUnavailableError, StoreSettingError, TimeoutError:
            raise _store_unavailable() from None
        except orders.OrderError as error:
            raise ApiError(_STATUS[error.cause], error.cause, str(error)) from None

    def _if_current[T](self, job: Callable[[], T]) -> T:
        self._require_current()
        try:
            return job()
        finally:
            self._require_current()  # Again, as the store may have been emptied or restored in between.

    def _require_current(self) -> None:
        if not self._backend.is_current():
            raise ApiError(503, "catching_up", "the store is catching up with the log; try again shortly")


def _store_unavailable() -> ApiError:
    return ApiError(503, "store_unavailable", "the store cannot be read just now")


async def _body[T](request: web.Request, kind: type[T], too_large: ApiError) -> T:
    if request.content_type != JSON:  # which another site's page cannot send without our leave
        raise ApiError(415, "bad_request", f"the Content-Type must be {JSON}")
    try:
        return msgspec.json.decode(await request.read(), type=kind)
    except web.HTTPRequestEntityTooLarge:
        raise too_large from None
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise ApiError(400, "bad_request", str(error)) from None
