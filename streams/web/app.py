"""The routes of the page and API. Routes that are added to the application later get none of their checks."""

from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path

import msgspec
from aiohttp import web

from kpe_core.linking.reader import Reader
from kpe_core.model.folder import Model
from kpe_core.text.house_words import HouseWords
from streams.redis_store import StoreSettingError, StoreUnavailableError
from streams.web import comparison
from streams.web.access import check_access
from streams.web.errors import ApiError
from streams.web.limited_pool import LimitedPool
from streams.web.lookups import LOOKUPS, Query

_STATIC = Path(__file__).with_name("static")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_JSON = "application/json"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'",
    "Cache-Control": "no-store",  # a withdrawn article must not live on in a cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_RETRY = {"Retry-After": "1"}
_ADVICE = {401: {"WWW-Authenticate": 'Basic realm="kpe", charset="UTF-8"'}, 429: _RETRY, 503: _RETRY}

_Answer = Callable[[web.Request], Awaitable[bytes]]


def build_app(
    reader: Reader, is_current: Callable[[], bool], model: Model, words: HouseWords, token: str | None, public: bool
) -> web.Application:
    """`is_current` says that the store is not behind, and `public` that the port is bound away from loopback."""
    app = web.Application(client_max_size=comparison.MAX_BYTES)
    lookup_pool = LimitedPool("lookup", threads=2, capacity=64, rest=0)
    compare_pool = LimitedPool("compare", threads=1, capacity=4, rest=4)
    compare = comparison.Comparison(model, words)

    def require_current() -> None:
        if not is_current():
            raise ApiError(503, "catching_up", "the store is catching up with the log; try again shortly")

    def read(lookup: Callable[[Reader, Query], object], query: Query) -> object:
        require_current()
        try:
            return lookup(reader, query)
        finally:
            require_current()  # Again, as the store may have been emptied or restored in between.

    async def look_up(lookup: Callable[[Reader, Query], object], request: web.Request) -> bytes:
        try:
            return await lookup_pool.run(partial(read, lookup, request.query))
        except StoreUnavailableError, StoreSettingError:
            raise ApiError(503, "store_unavailable", "the store cannot be read just now") from None

    async def extract(request: web.Request) -> bytes:
        if request.content_type != _JSON:  # which another site's page cannot send without our leave
            raise ApiError(415, "bad_request", f"the Content-Type must be {_JSON}")
        try:
            pasted = comparison.read_pasted(await request.read())
        except web.HTTPRequestEntityTooLarge:
            raise comparison.too_long() from None
        return await compare_pool.run(partial(compare, pasted))

    async def send(content: bytes, _: web.Request) -> bytes:
        return content

    def guarded(answer: _Answer, content_type: str = _JSON) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handler(request: web.Request) -> web.Response:
            try:
                check_access(request, token, public)
                return _response(200, await answer(request), content_type)
            except ApiError as error:
                return _response(error.status, msgspec.json.encode(error.body), _JSON)

        return handler

    async def close(_: web.Application) -> None:
        lookup_pool.close()
        compare_pool.close()

    for lookup in LOOKUPS:
        app.router.add_get(f"/api/{lookup.__name__}", guarded(partial(look_up, lookup)))
    app.router.add_post("/api/extract", guarded(extract))
    for suffix, content_type in _TYPES.items():
        for file in _STATIC.glob(f"*{suffix}"):
            path = "/" if suffix == ".html" else f"/static/{file.name}"
            app.router.add_get(path, guarded(partial(send, file.read_bytes()), content_type))
    app.on_cleanup.append(close)
    return app


def _response(status: int, body: bytes, content_type: str) -> web.Response:
    headers = _HEADERS | _ADVICE.get(status, {})
    return web.Response(status=status, body=body, content_type=content_type, charset="utf-8", headers=headers)
