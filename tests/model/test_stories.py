from dataclasses import replace
from datetime import timedelta
from random import Random
from tempfile import TemporaryFile

import numpy as np
import pytest

from kpe_core.article import Article
from kpe_core.model.stories import FILE, Network, StoryModel
from kpe_core.pipeline import link
from kpe_core.training.spool import Spool
from kpe_core.training.stories.networks import averaged
from kpe_core.training.stories.train import train_stories
from kpe_core.training.tags.labels import TrainingArticle
from tests.linking.newsroom import TODAY


def test_a_saved_model_opens_the_same_and_a_damaged_one_says_so(bundled, tmp_path):
    assert StoryModel.load(tmp_path).bars == bundled.stories.bars  # a folder from before the file existed
    changed = replace(bundled.stories, bars=bundled.stories.bars._replace(join=0.9))
    changed.save(tmp_path)
    opened = StoryModel.load(tmp_path)
    assert (opened.bars, opened.encoder.version) == (changed.bars, changed.encoder.version)
    content = (tmp_path / FILE).read_bytes()
    for damaged in content[:1000], content[:-1] + bytes([content[-1] ^ 1]):
        (tmp_path / FILE).write_bytes(damaged)
        with pytest.raises(ValueError, match="is damaged"):
            StoryModel.load(tmp_path)


def test_averaged_networks_give_the_mean_of_their_logits():
    rng = np.random.default_rng(0)
    networks = [Network(*(rng.standard_normal(shape) for shape in ((4, 3), 3, (3, 2), 2))) for _ in range(3)]
    inputs = rng.standard_normal((5, 4))
    logits = [np.log(chances / (1 - chances)) for chances in (each(inputs) for each in (*networks, averaged(networks)))]
    assert logits[-1] == pytest.approx(np.mean(logits[:-1], axis=0))


def club_news(weeks, seed):
    """A newsroom that makes a story of each thing that a club does, where the bundled model sees one event."""
    random = Random(seed)
    news = (
        "が新しい練習場を公開",
        "の主将が引退を表明",
        "がファン感謝祭を開催",
        "の運営会社が増資",
        "が小学校で出前授業",
    )
    for week in range(weeks):
        club = "".join(random.choices("アカサタナハマヤラワミリスルト", k=5)) + "FC"
        for day, words in enumerate(news):
            time = TODAY + timedelta(weeks=week - 200, days=day)
            yield TrainingArticle(
                Article(id=f"{week} {day}", title=club + words, published_at=time), story=f"{week} {day}"
            )


def test_a_newsrooms_labels_teach_it_what_that_newsroom_calls_a_story(bundled):
    with TemporaryFile() as file:
        corpus = Spool(TrainingArticle, file)
        for item in club_news(45, seed=0):
            corpus.append(item)
        trained = train_stories(corpus, bundled.stories, np.random.default_rng(0), progress=False)

    def stories(model):
        linked = link([item.article for item in club_news(8, seed=1)], model=model)
        return len({each.story_id for each in linked.values()})

    assert stories(bundled) <= 20
    assert stories(replace(bundled, stories=trained)) >= 36
