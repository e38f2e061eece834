"""Who may read the articles, and who may give orders. A port that is open for Prometheus must not hand them out."""

import hmac
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from streams.web.errors import ApiError

PAGE_HEADER = "X-Requested-With"
"""The page sends it with every call. Another site's page cannot, as no answer here allows it to."""


@dataclass(frozen=True)
class Access:
    token: str | None = field(default=None, repr=False)
    editors: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Each one's name, by token."""
    public: bool = False
    """Whether the port is bound away from loopback."""
    local_editor: str | None = None
    """On loopback, the name under which anyone who may read gives orders."""

    def __post_init__(self) -> None:
        if self.token in self.editors:
            raise ValueError("KPE_HTTP_TOKEN is also an editor's token, so every reader could give orders")

    @property
    def is_off(self) -> bool:
        return self.public and not (self.token or self.editors)

    def editor(self, request: web.Request) -> str | None:
        """The name of the editor who sent a request that `check_reader` has let in."""
        return self._by_token(request) or (None if self.public else self.local_editor)

    def check_reader(self, request: web.Request) -> None:
        if self.is_off:
            raise ApiError(
                403, "switched_off", "away from loopback, the page and API are off until KPE_HTTP_TOKEN is set"
            )
        if self._by_token(request) or (self.token and _offers(request, self.token)):
            return
        # Any site can point a name of its own at 127.0.0.1, and then read this port from its visitors' browsers.
        if not (self.token or self.public) and _is_loopback(request.headers.get("Host", "")):
            return
        if self.token or self.editors:
            message = "send KPE_HTTP_TOKEN as a bearer token, or in a browser as the password, with any user name"
            raise ApiError(401, "token_needed", message)
        raise ApiError(403, "foreign_host", "use localhost or 127.0.0.1, or set KPE_HTTP_TOKEN to allow other names")

    def check_editor(self, request: web.Request) -> str:
        """Give the editor's name."""
        if _is_cross_site(request):  # A browser adds the password that it remembers, whichever site is asking.
            raise ApiError(403, "cross_site", "an order cannot be given from another site's page")
        if name := self.editor(request):
            return name
        if not self.editors:
            raise ApiError(403, "not_an_editor", "nobody can give an order over HTTP until KPE_EDITORS is set")
        if self.token:
            raise ApiError(403, "not_an_editor", "KPE_HTTP_TOKEN only reads: an order needs a token from KPE_EDITORS")
        raise ApiError(401, "token_needed", "an order needs a token from KPE_EDITORS, sent as a bearer token")

    def _by_token(self, request: web.Request) -> str | None:
        return next((name for token, name in self.editors.items() if _offers(request, token)), None)


def _offers(request: web.Request, token: str) -> bool:
    return hmac.compare_digest(_offered(request), token.encode(errors="surrogateescape"))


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


def _is_cross_site(request: web.Request) -> bool:
    """Browsers send Sec-Fetch-Site only over TLS or to loopback, and a proxy may have changed the Host."""
    headers = request.headers
    if headers.get("Sec-Fetch-Site", "same-origin") not in ("same-origin", "none"):
        return True
    return "Origin" in headers and headers["Origin"].partition("://")[2] != request.host and PAGE_HEADER not in headers
