"""Who may read the articles. A port that is open for Prometheus must not hand them to its network."""

import hmac
from base64 import b64decode
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from streams.web.errors import ApiError


def check_access(request: web.Request, token: str | None, public: bool) -> None:
    if token:
        if not hmac.compare_digest(_offered(request), token.encode(errors="surrogateescape")):
            message = "send KPE_HTTP_TOKEN as a bearer token, or in a browser as the password, with any user name"
            raise ApiError(401, "token_needed", message)
    elif public:
        raise ApiError(403, "switched_off", "away from loopback, the page and API are off until KPE_HTTP_TOKEN is set")
    elif not _is_loopback(request.headers.get("Host", "")):
        # Any site can point a name of its own at 127.0.0.1, and then read this port from its visitors' browsers.
        raise ApiError(403, "foreign_host", "use localhost or 127.0.0.1, or set KPE_HTTP_TOKEN to allow other names")


def _offered(request: web.Request) -> bytes:
    scheme, _, credentials = request.headers.get("Authorization", "").partition(" ")
    if scheme.lower() == "basic":
        with suppress(ValueError):
            return b64decode(credentials).partition(b":")[2]
    return credentials.strip().encode(errors="surrogateescape") if scheme.lower() == "bearer" else b""


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        name = urlsplit(f"//{host}").hostname or ""
        return name == "localhost" or ip_address(name).is_loopback
    return False
