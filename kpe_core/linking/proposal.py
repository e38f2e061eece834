"""What step 2 hands to step 3: where an article belongs, and what it should link to."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kpe_core.linking.retrieval.features import Entry


class Candidate(NamedTuple):
    """An article that may be linked to. Lists are kept in order of `score`, which is in 0 to 1."""

    article_id: str
    score: float


@dataclass(slots=True)
class Proposal:
    """Editors' orders come first: any part that goes against one is left out when this is applied."""

    entry: Entry
    story_id: str | None = None
    """The story to join, or None to start one."""
    merge: list[str] = field(default_factory=list)
    """Stories that are the same as the article's own."""
    move: list[str] = field(default_factory=list)
    """Articles that belong in the article's story, and not in their own. This is how a story splits."""
    theme_with: list[str] = field(default_factory=list)
    """Stories that share a theme with the article's own. If they have different themes, those are merged."""
    links: list[Candidate] = field(default_factory=list)
    doubts: list[Candidate] = field(default_factory=list)
    """Links for an editor to review."""
