"""What can be set about linking."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    window_articles: int = 200_000
    window_days: float = 365
    """The window's length in article time. Articles further apart than this are never linked."""

    join_similarity: float = 0.045
    """How close an article must be to a story to join it."""
    list_similarity: float = 0.03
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


K = dict(
    terms=32,
    cand=24,
    vec=8,
    maxw=0.15,
    boost=0.02,
    sim_idf=2,
    rel=0.2,
    fade=1.3,
    floor=0.05,
    cap=150,
    piv=0.2,
    tmax=70,
    tmin=1.5,
    tmul=8,
    lam=0.65,
    tp=1.25,
    ti=0.03,
    fi=0.75,
    kf=1.5,
    rho=0.4,
    barmax=2.5,
    mg=1.0,
    need=1,
    hold=5.0,
    full=1.0,
    idf=1.8,
    idf1=0,
    cnt=0,
    cnt1=0.8,
    tany=1.6,
    tany1=0,
    tagp=0,
    tagp1=0.3,
    eps=0.03,
    stick=0.35,
    car=2,
    car1=0,
    carn=1,
    cars=1.5,
    formp=1.0,
)
