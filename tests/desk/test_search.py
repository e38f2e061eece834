import random
from datetime import timedelta

import pytest

from kpe_core.desk.search import Request, Search
from kpe_core.desk.search_index import SearchIndex
from kpe_core.text.normalise import key_of
from tests.linking.newsroom import RECORDS, TODAY, Newsroom, sample


def indexed(room, index=None):
    search = Search(room.reader, index)
    list(search.scan())
    while search.work():
        pass
    assert search.is_complete
    return search


def found(search, *words, **filters):
    return search.find(Request(words, **filters), 0, 100)


def test_it_finds_every_article_that_a_plain_scan_finds_and_only_aliases_besides():
    room = Newsroom()
    room.publish_samples()
    search, choose = indexed(room), random.Random(0)
    texts = {str(n): key_of("{title}§{body}".format(**sample(n))) for n in range(len(RECORDS), 0, -1)}
    for _ in range(300):
        text = choose.choice(list(texts.values()))
        starts = choose.sample(range(len(text)), choose.randint(1, 2))
        words = [text[start : start + choose.randint(1, 6)] for start in starts]
        if not any(letter.isascii() or letter == "§" for letter in "".join(words)):
            expected = [id_ for id_, text in texts.items() if all(word in text for word in words)]
            hits, has_aliases = found(search, *words), any(map(room.reader.tag_called, words))
            assert [id_ for id_ in hits if id_ in expected or not has_aliases] == expected, words


@pytest.mark.parametrize(
    ("word", "is_found"),
    [
        *((word, True) for word in ("ｔａｉｗａｎ", "C++", "高橋", "17日", "雨", "C++の講座", "o'neil", '"講座"')),
        *((word, False) for word in ("AI", "7日", "C#", "講座雨", "OR", "NEAR(", "*", '"', "title:雨", "\0")),
    ],
)
def test_width_and_case_do_not_matter_and_a_query_is_only_text(word, is_found):
    room = Newsroom()
    room.publish({"id": "a", "title": "TaiwanでC++の講座", "body": "雨の17日、髙橋さんとO'Neilさんが教えた。"})
    assert found(indexed(room), word) == (["a"] if is_found else [])


def test_any_alias_finds_the_articles_of_a_tag():
    room = Newsroom()
    room.publish({"id": "a", "title": "潮見鉄道が値上げ"})
    room.publish({"id": "b", "title": "しおてつの新型車両"})
    for article_id, phrase in ("a", "潮見鉄道"), ("b", "しおてつ"):
        room.order("tag", article_id=article_id, phrase=phrase)
    assert found(indexed(room), "しおてつ") == ["b"]
    room.order("merge", id=room.reader.tag_called("しおてつ").id, into=room.reader.tag_called("潮見鉄道").id)
    room.wait()
    search = indexed(room)
    assert found(search, "しおてつ") == found(search, "潮見鉄道") == ["b", "a"]


def test_the_store_overrules_an_index_that_has_not_been_told():
    room = Newsroom()
    room.publish_samples(1, 3, 9)
    search = indexed(room)
    room.publish(sample(1, body="北浜線は落石で止まった。"))
    room.publish({"id": "3", "status": "canceled"})
    room.publish(sample(9, embargo_until=TODAY + timedelta(days=1)))
    assert found(search, "始発前") == []
    assert found(search, "北浜線") == found(search, "落石で") == ["1"]
    room.wait(days=2)
    search.changed(["9"])
    assert found(search, "北浜線") == ["9", "1"]


def test_the_archive_is_found_by_its_headlines():
    room = Newsroom(window_articles=3)
    room.publish_samples(1)
    search = indexed(room)
    room.publish_samples(2, 4, 5, 7, 10)
    room.wait()
    assert search.work()
    assert found(search, "線路埋まる") == ["1"]
    assert found(search, "始発前") == []


def test_withdrawn_and_corrected_text_is_erased_from_the_file(tmp_path):
    room, path = Newsroom(), tmp_path / "index"
    room.publish_samples()
    # FTS5 stores a word without the start that it shares with the one before.
    room.publish({"id": "a", "title": "告知", "body": "合言葉は zzwithdrawn だ。"})
    room.publish({"id": "b", "title": "続報", "body": "合言葉は yycorrected だ。"})
    search = indexed(room, SearchIndex(str(path)))
    assert not search.needs_erasing
    for change, word in ({"id": "a", "status": "canceled"}, b"withdrawn"), ({"id": "b", "title": "続報"}, b"corrected"):
        room.publish(change)
        search.changed([change["id"]])
        search.work()
        assert word in path.read_bytes()
        while search.needs_erasing:
            search.erase()
        assert word not in path.read_bytes()
    assert "1" in found(search, "始発前")
