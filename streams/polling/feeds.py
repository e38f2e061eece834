"""A feed's address, with its secrets kept apart from what may be shown or stored."""

import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import blake2b

from yarl import URL

_TOKEN = re.compile(r"(?=[\w-]*\d)[\w-]{16,}|[A-Za-z]{20,}|;.*")


def digest(*parts: object) -> str:
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()


@dataclass(frozen=True)
class Feed:
    url: URL = field(repr=False)
    """Without its user and password."""
    authorization: str | None = field(repr=False)
    name: str
    """For a log: its place among the feeds, and its address without the query or anything like a token."""

    @classmethod
    def parse(cls, address: str, number: int) -> Feed:
        with suppress(ValueError):
            url = URL(address)
            if url.scheme in ("http", "https") and url.host:
                login = b64encode(f"{url.user or ''}:{url.password or ''}".encode()).decode()
                # A bare "/", "?" or "#" in a password turns the login into the host and what follows it.
                may_be_login = re.search("//[^/?#]*[/?#].*[^/]@", address)
                name = str(number) if may_be_login else f"{number} ({url.origin()}{_TOKEN.sub('***', url.raw_path)})"
                bare = url.with_user(None).with_fragment(None)
                return cls(bare, f"Basic {login}" if url.user or url.password else None, name)
        raise ValueError(f"feed {number} must be an http:// or https:// address, with any password percent-encoded")

    @property
    def key(self) -> str:
        return digest(str(self.url))
