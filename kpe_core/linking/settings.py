"""What can be set about linking."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    window_articles: int = 200_000
    window_days: float = 365
    """The window's length in article time. Articles further apart than this have no similarity."""

    join_similarity: float = 0.1
    """How close an article must be to a story to join it."""
    list_similarity: float = 0.04
    """How close an article of another story must be to be listed as related."""

    use_tagger: bool = True
    use_nfidf: bool = True
    use_annoy: bool = True
    use_time_decay: bool = True
    """These four are there to measure what each part is worth."""

    def __post_init__(self) -> None:
        for name in ("window_articles", "window_days", "join_similarity", "list_similarity"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}")


DEFAULTS = LinkSettings()
