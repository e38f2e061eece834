"""Times one extractor inside its own process. It may run in the peers' environment, where there is no kpe.

Each tool is a function that loads what it needs, and returns one that gives the top ten phrases of each article.
Standard input has the tool's name, some articles to warm up on and those to time. Standard output gets the seconds.
"""

import json
import re
import sys
import time
from contextlib import redirect_stdout
from functools import partial
from itertools import groupby
from pathlib import Path


def peak_megabytes(pid="self"):
    """Unlike getrusage's figure, this one owes nothing to the process's parent."""
    found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def _text(article):
    return f"{article['title']}\n{article.get('body', '')}"


def _spacer():
    import fugashi

    return fugashi.Tagger("-Owakati").parse


def _noun_phrases():
    import fugashi

    tagger = fugashi.Tagger()

    def phrases(text):
        words = [(word.surface, word.feature_raw.startswith(("名詞", "接頭辞", "接尾辞"))) for word in tagger(text)]
        return ["".join(word for word, _ in run) for is_noun, run in groupby(words, lambda word: word[1]) if is_noun]

    return phrases


def mecab():
    space = _spacer()
    return lambda articles: [space(_text(article)) and [] for article in articles]


def yake():
    import yake

    space, extractor = _spacer(), yake.KeywordExtractor(lan="ja", n=3, top=10)
    return lambda articles: [[text for text, _ in extractor.extract_keywords(space(_text(a)))] for a in articles]


def tfidf():
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(analyzer=_noun_phrases())

    def extract(articles):
        weights, phrases = vectorizer.fit_transform(map(_text, articles)), vectorizer.get_feature_names_out()
        rows = map(slice, weights.indptr, weights.indptr[1:], strict=False)
        return [phrases[weights.indices[row][(-weights.data[row]).argsort()[:10]]].tolist() for row in rows]

    return extract


def keybert():
    from keybert import KeyBERT
    from sklearn.feature_extraction.text import CountVectorizer

    model = KeyBERT("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")
    best = partial(model.extract_keywords, vectorizer=CountVectorizer(analyzer=_noun_phrases()), top_n=10)
    return lambda articles: [[text for text, _ in best(_text(article))] for article in articles]


def pytextrank():
    import pytextrank  # noqa: F401 (registers the pipe)
    import spacy

    nlp = spacy.load("ja_ginza")
    nlp.add_pipe("textrank")
    return lambda articles: [[phrase.text for phrase in nlp(_text(article))._.phrases[:10]] for article in articles]


def kpe_extract_all():
    from kpe_core import Extractor

    extractor = Extractor()
    return lambda articles: [[phrase.text for phrase in own] for own in extractor.extract_all(articles)]


if __name__ == "__main__":
    name, warm_up, articles = json.load(sys.stdin)
    with redirect_stdout(sys.stderr):
        extract = globals()[name]()
        extract(warm_up)
        started = time.perf_counter()
        extract(articles)
    json.dump(time.perf_counter() - started, sys.stdout)
