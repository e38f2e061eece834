"""A synthetic feed of any length: real articles' sentences with new names, in stories that start and fade.

`python -m benchmarks.synthetic COUNT` prints it.
"""

import heapq
import json
import os
import random
import sys
from collections import Counter
from datetime import datetime, timedelta
from itertools import count, islice, pairwise
from pathlib import Path

from benchmarks.corpora import Corpora
from kpe_core.article import JAPAN, Article
from kpe_core.text.mecab import Pos
from kpe_core.text.tokens import tokenise

START, ARTICLES_A_DAY = datetime(2024, 1, 1, tzinfo=JAPAN), 1000
KATAKANA = [chr(code) for code in range(ord("カ"), ord("ロ") + 1) if chr(code) not in "ッャュョ"]
RARE = 0.002
"""A noun that is in fewer of the articles than this is as particular to its story as a name."""


class Feed:
    """An endless iterator of articles, each as long as some article of `corpora.news`.

    A story is a real article with invented names and its rare nouns swapped for others. Each of its articles has
    that headline, a random 60% of those sentences, and the rest from another article. Six stories in ten have
    one article; the sizes of the others follow a power law, up to 300, over a few days.
    """

    def __init__(self, corpora):
        self._random = random.Random(0)
        self._lengths = [len(article["body"]) for article in corpora.news]
        texts = [Article(id="", title=a["title"], body=a["body"][:1500]) for a in corpora.news + corpora.features]
        parsed = [(article, *_words(article)) for article in texts]
        articles_with = Counter(word for *_, nouns, _ in parsed for word in dict.fromkeys(nouns.values()))
        self._rare = [word for word, articles in articles_with.items() if articles <= max(1, RARE * len(texts))]
        rare = set(self._rare)
        self._sources = [
            _template(article, names | {span: word for span, word in nouns.items() if word in rare}, ends)
            for article, names, nouns, ends in parsed
        ]
        self._is_name = {word for _, names, *_ in parsed for word in names.values()}
        self._serial, self._due = 0, []

    def __iter__(self):
        return self

    def __next__(self):
        if self._due and self._due[0][0] <= self._serial:
            return next(heapq.heappop(self._due)[2])
        story = self.story()
        for _ in range(min(int(self._random.paretovariate(1.3)), 300) - 1):
            delay = self._random.expovariate(1 / (2 * ARTICLES_A_DAY))
            heapq.heappush(self._due, (self._serial + delay, self._random.random(), story))
        return next(story)

    def story(self):
        """A new story's articles, without end. Each takes the feed's next id and time."""
        choose, label, names = self._random, f"story-{self._serial}", {}
        title, *sentences = choose.choice(self._sources)
        while True:
            length, body, aside = choose.choice(self._lengths), "", {}
            for sentence in sentences:
                if len(body) < 0.6 * length and choose.random() < 0.6:
                    body += self._fill(sentence, names)
            others = (sentence for _ in count() for sentence in choose.choice(self._sources)[1:])
            while len(body) < length:
                body += self._fill(next(others), aside)
            self._serial += 1
            yield {
                "id": f"synthetic-{self._serial}",
                "title": self._fill(title, names),
                "body": body[:length],
                "published_at": (START + timedelta(days=self._serial / ARTICLES_A_DAY)).isoformat(),
                "story": label,
            }

    def _fill(self, pieces, names):
        choose = self._random
        for word in pieces[1::2]:
            if word not in names:
                invented = word in self._is_name
                names[word] = "".join(choose.choices(KATAKANA, k=4)) if invented else choose.choice(self._rare)
        return "".join(names[piece] if place % 2 else piece for place, piece in enumerate(pieces))


def _words(article):
    """An article's names and its other nouns, by their spans, and where its sentences end."""
    tokens, text, names, nouns, ends, done = tokenise(article), article.text, {}, {}, [], 0
    for start, end, pos in zip(tokens.text_start.tolist(), tokens.text_end.tolist(), tokens.pos.tolist(), strict=True):
        if pos >= Pos.VERBAL_NOUN and start >= done:
            (names if pos >= Pos.PLACE else nouns)[start, end], done = text[start:end], end
        elif pos == Pos.FULL_STOP and start > len(article.title):
            ends.append(end)
    return names, nouns, ends


def _template(article, slots, ends):
    """The title and each sentence, as text and replaceable words by turns."""
    text, title, template = article.text, len(article.title), []
    for first, last in [(0, title), *pairwise(sorted({title + 1, *ends, len(text)}))]:
        cuts = [first, *(at for span in sorted(slots) if first <= span[0] < last for at in span), last]
        template.append([text[start:end] for start, end in pairwise(cuts)])
    return template


if __name__ == "__main__":
    data = os.environ.get("KPE_TEST_DATA")
    for article in islice(Feed(Corpora(data and Path(data), 1)), int(sys.argv[1])):
        print(json.dumps(article, ensure_ascii=False))
