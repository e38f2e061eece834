"""The kinds of tag, in the order of the networks' outputs."""

from typing import get_args

from kpe_core.events import Kind

KINDS: tuple[Kind, ...] = get_args(Kind.__value__)
PERSON, ORGANISATION, PLACE, CONCEPT = map(KINDS.index, ("person", "organisation", "place", "concept"))
PRIVATE = CONCEPT
"""The name tagger finds no concepts. In their place it has private people."""
