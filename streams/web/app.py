"""The routes of the page and API. Routes that are added to the application later get none of their checks."""

import re
from base64 import b64encode
from collections.abc import Awaitable, Callable
from functools import partial
from hashlib import sha256
from pathlib import Path

import msgspec
from aiohttp import web

from streams.web import pasted
from streams.web.access import PAGE_HEADER, Access
from streams.web.api import JSON, Api
from streams.web.backend import Backend
from streams.web.errors import ApiError
from streams.web.lookups import LOOKUPS
from streams.web.review import review

_STATIC = Path(__file__).with_name("static")
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_PAGE = (_STATIC / "index.html").read_bytes()
[_INLINE_SCRIPT] = re.findall(b"<script>(.*?)</script>", _PAGE, re.DOTALL)
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    f"script-src 'self' 'sha256-{b64encode(sha256(_INLINE_SCRIPT).digest()).decode()}'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",  # a withdrawn article must not live on in a cache
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_ROOT = "/{slashes:/*}"
"""A proxy that takes a prefix with no trailing slash off a path leaves two at its start."""

type _Answer = Callable[[web.Request], Awaitable[object]]
type _Handler = Callable[[web.Request], Awaitable[web.Response]]


def build_app(backend: Backend, access: Access) -> web.Application:
    app, api = web.Application(client_max_size=pasted.MAX_BYTES), Api(backend, access)
    answers: list[tuple[str, str, _Answer]] = [
        *(("GET", lookup.__name__, partial(api.look_up, lookup)) for lookup in (*LOOKUPS, review)),
        ("GET", "search", api.search),
        ("GET", "session", api.session),
        ("POST", "extract", api.extract),
        ("POST", "preview", api.preview),
        ("POST", "orders", api.give_order),
        ("DELETE", "orders/{order_id}", api.undo_order),
    ]
    app.add_routes(web.route(method, f"{_ROOT}api/{path}", _answering(access, it)) for method, path, it in answers)
    app.router.add_get(_ROOT, _sending(access, _PAGE, "text/html"))
    for file in _STATIC.rglob("*"):
        if content_type := _TYPES.get(file.suffix):
            path = f"{_ROOT}static/{file.relative_to(_STATIC).as_posix()}"
            app.router.add_get(path, _sending(access, file.read_bytes(), content_type))

    async def close(_: web.Application) -> None:
        api.close()

    app.on_cleanup.append(close)
    return app


def _answering(access: Access, answer: _Answer) -> _Handler:
    async def handler(request: web.Request) -> web.Response:
        try:
            access.check_reader(request)
            return _response(request, 200, msgspec.json.encode(await answer(request)), JSON)
        except ApiError as error:
            return _response(request, error.status, msgspec.json.encode(error.body), JSON)

    return handler


def _sending(access: Access, content: bytes, content_type: str) -> _Handler:
    """The page's own files hold no news, so they are sent without the token too, and the page can ask for it."""

    async def handler(request: web.Request) -> web.Response:
        status = 200
        try:
            access.check_reader(request)
        except ApiError as error:
            if error.status != 401:
                return _response(request, error.status, msgspec.json.encode(error.body), JSON)
            status = 401 if content is _PAGE else 200
        return _response(request, status, content, content_type)

    return handler


def _response(request: web.Request, status: int, body: bytes, content_type: str) -> web.Response:
    headers = dict(_HEADERS)
    if status == 401:  # Basic opens the browser's own dialog, which must not spring up over the page.
        headers["WWW-Authenticate"] = (
            "Bearer" if PAGE_HEADER in request.headers else 'Basic realm="kpe", charset="UTF-8"'
        )
    elif status in (429, 503):
        headers["Retry-After"] = "1"
    return web.Response(status=status, body=body, content_type=content_type, charset="utf-8", headers=headers)
