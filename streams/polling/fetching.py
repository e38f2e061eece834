"""One conditional request for a feed, within limits of time and size."""

import asyncio
import os
import time
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime
from importlib.metadata import version
from ipaddress import ip_address
from typing import NamedTuple

import aiohttp
from aiohttp import ClientHandlerType, ClientRequest, ClientResponse, hdrs

from kpe_core.reading.encodings import codec_for
from streams.polling.feeds import Feed

MAX_REDIRECTS = 5
LONGEST_RETRY_AFTER = 86_400
_ACCEPT = "application/atom+xml, application/rss+xml, application/rdf+xml, application/xml;q=0.9, */*;q=0.5"


class FeedError(Exception):
    """A feed could not be read. The message holds nothing of its address or its content."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Limits(NamedTuple):
    seconds: float = 30
    """For the whole request, however slowly the answer trickles in."""
    size: int = 20_000_000
    """In bytes, after decompression."""


class Fetched(NamedTuple):
    content: bytes
    encoding: str
    base_url: str
    conditions: dict[str, str]
    """The headers that make the next request conditional."""


def open_session() -> aiohttp.ClientSession:
    """It has no cap on connections, which dead feeds would use up."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, force_close=True),
        headers={hdrs.USER_AGENT: f"kpe/{version('kpe')}", hdrs.ACCEPT: _ACCEPT},
        cookie_jar=aiohttp.DummyCookieJar(),
        trust_env=True,
    )


async def fetch(
    session: aiohttp.ClientSession, feed: Feed, conditions: dict[str, str], limits: Limits
) -> Fetched | None:
    """The feed's document, or None if it has not changed. Any failure is a `FeedError`."""

    async def check_redirect(request: ClientRequest, send: ClientHandlerType) -> ClientResponse:
        if request.url.host != feed.url.host and await _is_private(request.url.raw_host or ""):
            raise FeedError("it redirects to another host, on a private network; if that is meant, poll that address")
        return await send(request)

    login = {"Authorization": feed.authorization} if feed.authorization else {}  # not sent on to another origin
    try:
        async with session.get(
            feed.url,
            headers=conditions | login,
            timeout=aiohttp.ClientTimeout(total=limits.seconds),
            max_redirects=MAX_REDIRECTS + 1,
            middlewares=[check_redirect],
        ) as response:
            if response.status == 304 and conditions:
                return None
            if response.status not in (200, 203):
                raise FeedError(f"it answered with HTTP status {response.status}", _retry_after(response))
            content = await _read(response, limits.size)
    except TimeoutError:
        raise FeedError(f"it took over {limits.seconds:g} s; see --timeout") from None
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise FeedError(_cause(error)) from None
    base_url = str(response.url.with_user(None).with_query(None))  # An item's link must not inherit a token.
    return Fetched(content, _encoding(response), base_url, _conditions(response))


async def _read(response: ClientResponse, limit: int) -> bytes:
    content = bytearray()
    async for chunk in response.content.iter_chunked(1 << 16):
        content += chunk
        if len(content) > limit:
            raise FeedError(f"it is over {limit / 1e6:g} MB; see --max-megabytes")
    return bytes(content)


async def _is_private(host: str) -> bool:
    with suppress(OSError):  # Behind a proxy, only the proxy may know the name.
        found = await asyncio.get_running_loop().getaddrinfo(host, None)
        return not all(ip_address(each[4][0]).is_global for each in found)
    return False


def _encoding(response: ClientResponse) -> str:
    """A charset that names no encoding is as good as none."""
    with suppress(ValueError):
        return codec_for(response.charset or "utf-8")
    return "utf-8"


def _conditions(response: ClientResponse) -> dict[str, str]:
    found = {"If-None-Match": response.headers.get(hdrs.ETAG, "")}
    modified, now = _time(response, hdrs.LAST_MODIFIED), _time(response, hdrs.DATE) or time.time()
    if modified and modified <= now - 1:  # Else a second change within that second would never be seen.
        found["If-Modified-Since"] = response.headers[hdrs.LAST_MODIFIED]
    return {name: value for name, value in found.items() if 0 < len(value) < 1000 and value.isprintable()}


def _retry_after(response: ClientResponse) -> float:
    """In seconds from now."""
    if (value := response.headers.get(hdrs.RETRY_AFTER, "")).isdecimal():
        return min(float(value), LONGEST_RETRY_AFTER)
    now = _time(response, hdrs.DATE) or time.time()
    return max(0, min((_time(response, hdrs.RETRY_AFTER) or now) - now, LONGEST_RETRY_AFTER))


def _time(response: ClientResponse, header: str) -> float | None:
    with suppress(ValueError, OverflowError):
        parsed = parsedate_to_datetime(response.headers.get(header, ""))
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).timestamp()
    return None


def _cause(error: Exception) -> str:
    """In our own words, as aiohttp's quote the whole address."""
    match error:
        case aiohttp.TooManyRedirects():
            return f"it redirects more than {MAX_REDIRECTS} times"
        case aiohttp.RedirectClientError():
            return "it redirects to something that is no web address"
        case aiohttp.ClientConnectorCertificateError():
            return "its certificate is not trusted; name your own authority in SSL_CERT_FILE"
        case aiohttp.ClientSSLError():
            return "its TLS handshake failed"
        case aiohttp.ClientConnectorDNSError():
            return "its host's name was not found"
        case aiohttp.ClientPayloadError():
            return "its answer was cut short, or could not be decompressed"
        case OSError(errno=int(number)) if number > 0:
            return f"the connection failed: {os.strerror(number)}"
    return f"the request failed with {type(error).__name__}"
