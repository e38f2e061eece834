"""What makes two spellings one tag."""

from hashlib import blake2b

import msgspec

from kpe_core.text.normalise import key_of

REMEMBERED = "#"
"""Starts a key that is already a tag id: that of the full name for which the model remembers an alias."""


class Identity(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """What one article says of a tag."""

    keys: tuple[str, ...]
    """Two identities that share one are the same tag. A new tag's id comes from the first."""
    hints: tuple[str, ...]
    """Short forms, such as 山田首相, which may find a tag but never merge two."""
    name: str
    spellings: tuple[str, ...]

    @property
    def is_short(self) -> bool:
        """Whether the article gives only a short form, which a namesake might share."""
        return self.keys[0] in self.hints


def tag_id(key: str) -> str:
    """The id of a new tag with this first key."""
    if len(key) == 17 and key.startswith(REMEMBERED):
        return key.removeprefix(REMEMBERED)
    return blake2b(key.encode(), digest_size=8).hexdigest()


def plain_identity(spelling: str) -> Identity:
    """The identity of a phrase with no article around it, as in an editor's order."""
    return Identity((key_of(spelling),), (), spelling, (spelling,))
