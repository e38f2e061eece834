"""Field names as people spell them. Case, width and separators do not count: `embargoUntil` is `Embargo Until`."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

type Fields = dict[str, Any]
"""A record's values, under the names that it was sent with."""

BLANK = " \t\r\n\ufeff\u3000\x1a"
"""Files that were joined end to end have byte-order and end-of-file marks in the middle."""
LONGEST_NAME = 100
"""Characters of a name that are compared, or quoted in a refusal."""

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_A-Za-z]+")


def words_of(name: str) -> list[str]:
    """The words of a name, in lower case: ["pub", "status"] for `pubStatus`."""
    return [word.lower() for word in _WORD.findall(unicodedata.normalize("NFKC", name[:LONGEST_NAME]))]


def key_of(name: str) -> str:
    """The form in which names are compared: "pubstatus" for `pub_status`."""
    return _key_of(name[:LONGEST_NAME])


@lru_cache(maxsize=4096)
def _key_of(name: str) -> str:
    return "".join(words_of(name))


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and (not value or value.isspace()))


def keep_all(pairs: Sequence[tuple[str, Any]]) -> Fields:
    """A dict in which the last of a repeated name counts, and the others are numbered so that no status is lost."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        fields |= {f"{name} {at}": value for at, (name, value) in enumerate(pairs) if value is not fields[name]}
    return fields


class Lookup:
    """Finds a record's fields by any spelling. Null and blank are as good as absent."""

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self._names = {key_of(name): name for name, value in reversed(fields.items()) if not is_blank(value)}

    def first(self, *names: str) -> tuple[str, Any]:
        """The first of these that the record has: its name as sent, and its value, which is None if there is none."""
        for name in names:
            if sent := self._names.get(_key_of(name)):
                sent = sent if is_blank(self.fields.get(name)) else name
                return sent[:LONGEST_NAME], self.fields[sent]
        return names[0], None

    def get(self, *names: str) -> Any:
        return self.first(*names)[1]
