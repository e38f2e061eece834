"""The methods by name."""

from collections.abc import Mapping

from kpe_core.methods.counting import TfAll, TfIdfNoun, TfIdfPhrase, TfNoun
from kpe_core.methods.method import Method
from kpe_core.methods.nfidf import NfIdf
from kpe_core.methods.parameters import configure
from kpe_core.methods.tagger import BigruCrf
from kpe_core.methods.tags import Tags
from kpe_core.methods.topic_graphs import MultipartiteRank, TopicRank
from kpe_core.methods.word_graphs import CollabRank, PositionRank, PositionRankNoun, SingleRank, TextRank

METHODS: dict[str, type[Method]] = {
    "tf-all": TfAll,
    "tf-noun": TfNoun,
    "tfidf-noun": TfIdfNoun,
    "tfidf-phrase": TfIdfPhrase,
    "textrank": TextRank,
    "singlerank": SingleRank,
    "collabrank": CollabRank,
    "positionrank": PositionRank,
    "positionrank-noun": PositionRankNoun,
    "topicrank": TopicRank,
    "multipartiterank": MultipartiteRank,
    "nfidf": NfIdf,
    "bigru-crf": BigruCrf,
    "tags": Tags,
}


def method_named(name: str, parameters: Mapping[str, object]) -> Method:
    if name not in METHODS:
        raise ValueError(f"there is no method {name!r}; the methods are {', '.join(METHODS)}")
    return configure(METHODS[name], name, parameters)
