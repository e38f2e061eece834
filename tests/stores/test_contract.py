"""What every store does."""

from itertools import count

import msgspec
import numpy as np
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from kpe_core.linking.storage.store import Changes, Table


class Row(msgspec.Struct):
    text: str
    numbers: np.ndarray


WORDS, NUMBERS, ROWS = Table("words", str), Table("numbers", int), Table("rows", Row)
YEAR_1, YEAR_9999 = -62_135_596_800, 253_402_300_799


def write(store, table=WORDS, postings=(), /, **rows):
    changes = Changes(postings=dict(postings))
    changes.rows[table] = rows
    store.commit(changes)


def test_an_empty_store_has_nothing(store):
    store.commit(Changes())
    assert store.get(WORDS, ["a"]) == [None]
    assert store.get(WORDS, []) == list(store.scan(WORDS)) == store.newest("stories", 0, 10) == []


def test_rows_are_replaced_and_deleted_within_their_table(store):
    write(store, a="運休", b="再開", c="")
    write(store, NUMBERS, a=40, b=0)
    write(store, a="復旧", b=None, never=None)
    assert store.get(WORDS, ["c", "b", "a", "a"]) == ["", None, "復旧", "復旧"]
    assert sorted(store.scan(NUMBERS)) == [0, 40]


def test_short_and_long_rows_keep_their_text_and_arrays(store):
    rows = {str(n): Row("北浜線が運休。\0𠮷" * n, np.arange(n, dtype=np.uint64)) for n in (0, 1, 20_000)}
    write(store, ROWS, **rows)
    for row, found in zip(rows.values(), store.get(ROWS, list(rows)), strict=True):
        assert found.text == row.text
        np.testing.assert_array_equal(found.numbers, row.numbers, strict=True)


def test_a_very_large_commit(store):
    rows = {str(n): n for n in range(20_001)}
    postings = [("all", n, key) for key, n in rows.items()]
    write(store, NUMBERS, dict.fromkeys(postings, True), **rows)
    assert set(store.scan(NUMBERS)) == set(rows.values())
    assert [id_ for _, id_ in store.newest("all", 0, 30_000)] == list(rows)[::-1]
    write(store, NUMBERS, dict.fromkeys(postings[::-1], False), **dict.fromkeys(rows))
    assert list(store.scan(NUMBERS)) == store.newest("all", 0, 10) == []


names = st.sampled_from(["", "a", "a\0", "ab", "[a", "地震", "ｚ", "𠮷", "*", "a:b"])
postings = st.tuples(names, st.sampled_from([YEAR_1, -1, 0, 255, 256, 2**32, YEAR_9999]), names)
examples = count()


@settings(max_examples=40, suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.differing_executors])
@given(st.lists(st.dictionaries(postings, st.booleans(), max_size=30)), st.integers(0, 4), st.integers(0, 6))
def test_pages_agree_with_sorting(store, batches, offset, limit):
    scope, state = f"{next(examples)} ", {}
    for batch in batches:
        scoped = {(scope + name, time, id_): kept for (name, time, id_), kept in batch.items()}
        store.commit(Changes(postings=scoped))
        state |= scoped
    for name in {posting[0] for posting in state}:
        held = sorted((posting for posting, kept in state.items() if kept and posting[0] == name), reverse=True)
        assert store.newest(name, offset, limit) == [posting[1:] for posting in held[offset : offset + limit]]
        older = [posting[1:] for posting in held if posting[1] <= 255]
        assert store.newest(name, offset, limit, until=255) == older[offset : offset + limit]
        assert store.count(name, 0, 256) == sum(0 <= time <= 256 for _, time, _ in held)
