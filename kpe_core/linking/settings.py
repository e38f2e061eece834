"""What can be set about linking."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    window_articles: int = 200_000
    window_days: float = 365
    """The window's length in article time. Articles further apart than this are never linked."""

    join_similarity: float = 0.12
    """How close an article must be to a story to join it."""
    merge_similarity: float = 0.12
    """How close two stories must be, on average over their articles, to become one."""
    list_similarity: float = 0.10
    """How close an article of another story must be to be listed as related."""
    decay_days: float = 60
    decay_floor: float = 0.2
    """Similarity fades with the time between two articles, down to this share. 1 turns that off."""

    use_tagger: bool = True
    use_nfidf: bool = True
    use_annoy: bool = True
    """These three are there to measure what each part is worth."""

    def __post_init__(self) -> None:
        for name in ("window_articles", "window_days", "decay_days"):
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0, not {getattr(self, name)}")


K = dict(
    live=2,
    terms=24,
    cand=24,
    vec=8,
    maxw=0.5,
    hold=2.0,
    idf=1.5,
    meritp=1.0,
    stick=1.0,
    nf=0.0,
    boost=0.05,
    sim_idf=1.0,
    hub=0.0,
    hubk=5,
    rel=0.0,
)
