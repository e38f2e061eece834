"""What can be set about linking."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    window_articles: int = 200_000
    window_days: float = 365
    """The window's length in article time. Older articles keep only their small record in the archive."""
    shrink_window: bool = False
    """Whether the two limits above may be lower than those of a stored window."""
    archive_days: float | None = None
    """If set, the records of a story are deleted once its latest article is this much older than the feed's news."""

    join_similarity: float = 0.1
    """How sure a join to a story must be. The default keeps the model's own bar; higher is stricter, up to 1."""
    list_similarity: float = 0.04
    """The same for listing an article of another story as related."""

    use_tagger: bool = True
    use_nfidf: bool = True
    use_aliases: bool = True
    use_annoy: bool = True
    use_time_decay: bool = True
    """These five are there to measure what each part is worth."""

    def __post_init__(self) -> None:
        for name in ("window_articles", "window_days", "archive_days", "join_similarity", "list_similarity"):
            if (value := getattr(self, name)) is not None and not value > 0:
                raise ValueError(f"{name} must be above 0, not {value}")


DEFAULTS = LinkSettings()
