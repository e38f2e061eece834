"""Tokens from another tagger, in any language, in the form that the rankers read."""

from collections.abc import Iterable, Sequence

import numpy as np

from kpe_core.arrays import Bools, Ints
from kpe_core.article import Article
from kpe_core.methods.phrases import POS_BY_TAG
from kpe_core.text.hashing import StretchHasher, code_points, narrow
from kpe_core.text.house_words import HouseWords
from kpe_core.text.mecab import Pos
from kpe_core.text.normalise import key_of
from kpe_core.text.tokens import Script, Tokens, keep_whole

_POS = (
    dict.fromkeys(["ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "PART", "PRON", "SCONJ", "X"], Pos.OTHER)
    | dict.fromkeys(["PUNCT", "SPACE", "SYM"], Pos.SYMBOL)
    | {tag: row[0] for tag, row in POS_BY_TAG.items()}
)


def from_tagged(sentences: Iterable[Iterable[Sequence[str]]], house_words: HouseWords) -> Tokens:
    """The article's body is the words with a space between them, and a line for each sentence."""
    words, keys, tags, numbers = [], [], [], []
    for number, sentence in enumerate(sentences):
        for token in sentence:
            if isinstance(token, str) or len(token) not in (2, 3) or token[1] not in _POS:
                raise ValueError(f"{token!r} is not (word, tag) or (word, tag, stem) with a Universal POS tag")
            word, tag, *stem = token
            if key := key_of(word):
                words.append(word)
                keys.append(key_of("".join(stem)) or key)
                tags.append(_POS[tag])
                numbers.append(number)
    adjoins = np.diff(numbers, prepend=-1) == 0
    body, text_start, text_end = _lay_out(words, adjoins)
    folded, starts, ends = _lay_out(keys, adjoins)
    start, end, pos, context = keep_whole(
        house_words.keep, folded, starts, ends.copy(), np.array(tags, np.uint8), np.zeros_like(starts)
    )
    first, last = starts.searchsorted(start), ends.searchsorted(end)
    hasher = StretchHasher(code_points(folded))
    return Tokens(
        articles=[Article(id="text", body=body[1:])],
        bounds=np.array([0, len(start)]),
        folded=folded,
        offsets=[0, len(folded) + 1],
        hasher=hasher,
        owner=np.zeros_like(start),
        start=start,
        end=end,
        text_start=text_start[first],
        text_end=text_end[last],
        word=narrow(hasher.wide(start, end)),
        pos=pos,
        context=context,
        script=np.full(len(start), Script.LATIN, np.uint8),
        adjoins=adjoins[first],
        glued=np.zeros(len(start), bool),
        sentence=np.array(numbers, np.intp)[first],
        in_title=np.zeros(len(start), bool),
    )


def _lay_out(words: list[str], adjoins: Bools) -> tuple[str, Ints, Ints]:
    """The text, and where each word starts and ends. Like the `text` of an untitled article, it opens with a break."""
    lengths = np.array([len(word) for word in words], np.intp)
    ends = (lengths + 1).cumsum()
    text = "".join((" " if adjoin else "\n") + word for adjoin, word in zip(adjoins, words, strict=True))
    return text, ends - lengths, ends
