"""What can be set about linking."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    window_articles: int = 200_000
    window_days: float = 365
    """The window's length in article time. Articles further apart than this are never linked."""

    join_similarity: float = 0.045
    """How close an article must be to a story to join it."""
    merge_similarity: float = 0.045
    """How close two stories must be, on average over their articles, to become one."""
    list_similarity: float = 0.025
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


K = dict(live=1, terms=32, cand=24, vec=8, maxw=0.15, boost=0.02, sim_idf=2, rel=0.0, fade=1.3, floor=0.05, cap=150, piv=0.2, tmax=70, tmin=1.5, tmul=8, lam=0.65, tp=1.25, ti=0.03, fi=0.75, kf=1.5, rho=0.4, barmax=3,
 hold=4.5, full=0.5, idf=2.2, idf1=0, cnt=0, cnt1=0.8, tany=1.3, tany1=0, tagp=0, tagp1=0.3, eps=0.03, nf=0, nf1=0, stick=1.4, car=1.5, car1=0, exc=0, exc1=0)
