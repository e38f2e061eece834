"""Find the aliases worth remembering: those that articles define, or that editors list together, with one meaning."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np

from kpe_core.analysis import Document
from kpe_core.model.aliases import Aliases, Remembered, number, sketch
from kpe_core.tagging.definitions import is_acronym, is_within
from kpe_core.text.normalise import key_of, name_of
from kpe_core.training.tags.labels import TagLabels

LEAST_SHARE = 0.65
"""Of the articles that say what a short form stands for, how many must agree."""
LEAST_LISTINGS = 2
"""An editor may list two phrases as one tag only for the article at hand, so once is not enough."""

type Pair = tuple[str, str]
"""The keys of a short form and of a fuller one."""


def defined_pairs(documents: Iterable[Document]) -> Counter[Pair]:
    """Acronyms and contractions. The documents must be from a model that remembers none."""
    pairs: Counter[Pair] = Counter()
    for document in documents:
        for identity in {option.identity for option in document.options}:
            full = identity.keys[0]
            acronyms = [key_of(spelling) for spelling in identity.spellings if is_acronym(spelling)]
            contractions = [key for key in identity.keys[1:] if len(key) > 1 and is_within(key, full)]
            pairs.update((short, full) for short in {*acronyms, *contractions} if short not in full)
    # Two characters fit many names by chance.
    return Counter({pair: count for pair, count in pairs.items() if count > 1 or len(pair[0]) > 2})


def listed_pairs(labelled: Iterable[TagLabels]) -> Counter[Pair]:
    """Spellings that editors keep giving as one tag, and hardly ever as two: 日銀 and 日本銀行."""
    together: Counter[Pair] = Counter()
    apart: Counter[Pair] = Counter()
    uses: Counter[str] = Counter()
    for labels in labelled:
        tags = [set(map(key_of, spellings)) for spellings in labels.tags]
        uses.update(key for tag in tags for key in tag)
        apart.update(_ordered(one, other) for these, those in combinations(tags, 2) for one in these for other in those)
        for spellings in labels.tags:
            together.update(_synonyms(spellings, labels.kinds.get(spellings[0])))
    # 横浜 stands for 横浜高校 in a few articles, and for the city in most.
    least = {pair: max(LEAST_LISTINGS, 4 * apart[pair], uses[pair[0]] / 5) for pair in together}
    return Counter({pair: count for pair, count in together.items() if count >= least[pair]})


def _synonyms(spellings: tuple[str, ...], kind: str | None) -> Iterator[Pair]:
    """Acronyms and contractions. People are left to their titles, and 半導体 is wider than 先端半導体."""
    if kind not in (None, "person"):
        acronyms = {key_of(spelling) for spelling in spellings if is_acronym(name_of(spelling))}
        for one, other in combinations(set(map(key_of, spellings)), 2):
            short, full = _ordered(one, other)
            if short in full:
                is_alias = kind == "organisation" and full.startswith(short)
            else:
                is_alias = short in acronyms or is_within(short, full)
            if is_alias and full not in acronyms:
                yield short, full


def _ordered(one: str, other: str) -> Pair:
    short, full = sorted((one, other), key=lambda key: (not key.isascii(), len(key), key))
    return short, full


def remember(pairs: Counter[Pair], base: Aliases) -> Aliases:
    """Add to what `base` remembers. A full name that it knows keeps its tag id."""
    meanings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for (short, full), count in sorted(pairs.items()):
        meanings[short][full] = count
    stands_for = {}
    for short, counts in meanings.items():
        [(usual, _)] = counts.most_common(1)
        variants = [full for full in counts if Remembered("", sketch(usual)).resembles(full)]
        if sum(counts[full] for full in variants) >= LEAST_SHARE * counts.total():
            stands_for[short] = usual
    rows = {row[0]: row for row in base.table.tolist()}
    for short, full in stands_for.items():
        while full in stands_for and len(stands_for[full]) > len(full):
            full = stands_for[full]
        target = rows.setdefault(number(full), [number(full), number(full), sketch(full)])
        rows[number(short)] = [number(short), *target[1:]]
    return Aliases(np.array(sorted(rows.values()), np.uint64).reshape(-1, 3))
