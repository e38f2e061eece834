from datetime import timedelta

from kpe_core.desk.trends import tag_chart, trending
from tests.linking.newsroom import TODAY, Newsroom, sample


def tagged(room, phrase, days_ago):
    article_id = f"{phrase}{len(room.keyphrases)}"
    title = "".join(chr(0x9000 + 7 * len(room.keyphrases) + place) for place in range(6))
    room.publish({"id": article_id, "title": title, "published_at": TODAY - timedelta(days=days_ago)})
    room.order("tag", article_id=article_id, phrase=phrase)


def test_what_is_new_rises_and_what_is_always_there_does_not():
    room = Newsroom()
    assert trending(room.reader).tags == []
    for days_ago in range(120, 99, -1):
        for _ in range(4):
            tagged(room, "天気", days_ago)
    assert trending(room.reader).tags == []
    for days_ago in 107, 100, 100, 100:
        tagged(room, "噴火", days_ago)
    found = trending(room.reader)
    assert found.as_of == TODAY - timedelta(days=100)
    assert found.tags == [(room.reader.tag_called("噴火").id, 3, 1 / 14)]
    bars = tag_chart(room.reader, found.tags[0].id)
    assert [bar.articles for bar in bars] == [0] * 22 + [1] + [0] * 6 + [3]


def test_a_story_rises_with_its_follow_ups():
    room = Newsroom()
    room.publish_samples(1, 3, 9)
    for number in 7, 12, 16:
        room.publish(sample(number, published_at=TODAY - timedelta(hours=30 - number)))
    assert [rise.id for rise in trending(room.reader).stories] == [room.story_id("16")]
