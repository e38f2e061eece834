"""The tables, on SQLite and PostgreSQL, with no Kafka."""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

import msgspec
import pytest

from streams.mirror.database import Changes, Database, Position, PositionMovedError
from streams.mirror.engines import DatabaseSettingError, DatabaseUnavailableError
from streams.mirror.rows import read_event
from streams.mirror.tables import Tables
from streams.service.topics import EVENTS
from tests.mirror.events import article, expected, query, random_event, related, retraction, stored, story, tag, theme
from tests.servers import free_port
from tests.servers.postgresql import PASSWORD

ENDS = {(topic, 0): Position("first", 10**6) for topic in EVENTS.values()}


def changes_of(events):
    changes = Changes()
    for event in events:
        topic = EVENTS[event.__struct_config__.tag]
        changes.add(topic, read_event(topic, msgspec.json.encode(event)))
    return changes


def write(database, *events):
    before = database.resume(ENDS)
    database.write(changes_of(events), before, {key: at._replace(offset=at.offset + 1) for key, at in before.items()})


@pytest.fixture
def database(url):
    with closing(Database(url, "kpe")) as database:
        yield database


def test_any_order_and_batching_gives_the_highest_revisions_and_follows_merges(database, url):
    random = Random(1)
    events = [random_event(random, revision) for revision in range(150)]
    arriving, seen = sorted(events * 2, key=lambda event: event.revision + random.gauss(0, 30)), []
    while arriving:
        size = random.randint(1, 40)
        batch, arriving = arriving[:size], arriving[size:]
        write(database, *batch)
        assert stored(url) == expected(seen := seen + batch)
        for table, id_ in ("tags", "tag_id"), ("stories", "story_id"), ("themes", "theme_id"):
            targets = dict(query(url, f"SELECT {id_}, merged_into FROM kpe_{table}"))
            for at, current in query(url, f"SELECT {id_}, current_id FROM kpe_{table}"):
                chain = [at := targets.get(at) or at for _ in range(20)]
                assert current == min(chain[10:])


def test_a_withdrawal_leaves_no_text_and_an_old_event_does_not_bring_it_back(database, url):
    first = [article("a1", 1, "早瀬容疑者"), story("s1", 1, title="早瀬容疑者"), tag("t1", 1, name="早瀬容疑者")]
    write(database, *first, related("a2", 1, "a1"), article("a2", 1))
    box = "SELECT a.title FROM kpe_links l JOIN kpe_articles a ON a.article_id = l.related_id"
    assert query(url, box) == [("早瀬容疑者",)]
    write(database, retraction("a1", 2), story("s1", 2), tag("t1", 2))
    write(database, *first)
    assert query(url, box) == []  # even before the new list has come
    assert "早瀬" not in str([query(url, f"SELECT * FROM {name}") for name in database.tables.metadata.tables])
    if url.startswith("sqlite"):
        database.erase_old_pages()
        files = b"".join(path.read_bytes() for path in Path(database.engine.url.database).parent.iterdir())
        assert "北浜線".encode() in files
        assert "早瀬".encode() not in files


def test_awkward_text_and_long_ids_are_kept(database, url):
    random = Random(2)
    longest = "".join(chr(random.randrange(0x20000, 0x2A000)) for _ in range(512))  # which will not compress
    awkward = "a\t'b'\n\\N \\u0000 %s :name \\"
    events = [article(longest, 1, awkward), related(longest, 1, longest), article("A", 1), article("a", 1)]
    write(database, *events, article("nul", 1, "前\0後\\\0"))
    assert stored(url) == expected([*events, article("nul", 1, "前\ufffd後\\\ufffd")])

    write(database, article(longest * 4 + "1", 1), article(longest * 4 + "2", 1), related("b", 1, longest * 4 + "2"))
    join = "SELECT count(*) FROM kpe_links l JOIN kpe_articles a ON a.article_id = related_id WHERE l.article_id = 'b'"
    assert query(url, join) == [(1,)]
    assert query(url, "SELECT count(*) FROM kpe_articles") == [(6,)]


def test_a_batch_that_fails_or_is_late_changes_nothing(database, url):
    before = database.resume(ENDS)
    write(database, article("a1", 1))
    with pytest.raises(PositionMovedError):
        database.write(changes_of([article("a2", 2)]), before, before)
    positions, changes = database.resume(ENDS), changes_of([article("a1", 3), theme("h1", 3)])
    changes.events["themes"]["h1"].title = None
    with pytest.raises(DatabaseSettingError, match="title"):
        database.write(changes, positions, ENDS)
    assert database.resume(ENDS) == positions
    assert stored(url) == expected([article("a1", 1)])


def test_a_shorter_topic_or_a_dropped_table_is_read_again(database, url):
    write(database, article("a1", 1), tag("t1", 1))
    assert database.resume(ENDS | {("tags", 0): Position("first", 0)})["tags", 0].offset == 0
    assert database.resume(ENDS)["keyphrases", 0].offset == 1
    query(url, "DROP TABLE kpe_article_tags")
    assert {at.offset for at in database.resume(ENDS).values()} == {0}
    write(database, article("a1", 1))
    assert stored(url) == expected([article("a1", 1)])


def test_it_leaves_alone_tables_that_are_not_its_own(database, url):
    write(database, article("a1", 1))
    query(url, "CREATE TABLE site_tags (name TEXT)")
    for feed, prefix, words in ("sport", "kpe_", "the prefix kpe"), ("kpe", "site_", "site_tags was not made by"):
        with closing(Database(url, feed, prefix)) as other, pytest.raises(DatabaseSettingError, match=words):
            other.resume(ENDS)
    with closing(Database(url, "sport", "sport_")) as other:
        write(other, article("b1", 1))
    assert stored(url) == expected([article("a1", 1)])
    query(url, "UPDATE kpe_mirror SET format = 2")
    with pytest.raises(DatabaseSettingError, match="newer kpe"):
        database.resume(ENDS)


def test_a_sites_own_sqlite_file_keeps_its_journal_mode(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "site.db")) as site:
        site.execute("CREATE TABLE posts (id)")
        with closing(Database(str(path), "kpe")) as database:
            write(database, article("a1", 1))
        assert site.execute("SELECT count(*) FROM kpe_articles").fetchone() == (1,)
        assert site.execute("PRAGMA journal_mode").fetchone() == ("delete",)


def test_wrong_addresses_are_explained_without_their_password(postgresql, tmp_path):
    (tmp_path / "notes.txt").write_text("This is no database. " * 20)
    for address, kind, words in [
        (postgresql.url().replace(PASSWORD, f"{PASSWORD}2"), DatabaseSettingError, "authentication failed"),
        (postgresql.url("absent"), DatabaseSettingError, "does not exist"),
        (postgresql.new_database("EUC_JP"), DatabaseSettingError, "UTF8"),
        (f"postgres://kpe:{PASSWORD}@127.0.0.1:{free_port()}/x", DatabaseUnavailableError, "refused"),
        (f"postgresql://kpe:a@{PASSWORD}@127.0.0.1:{free_port()}/x", DatabaseSettingError, "percent-encoded"),
        (f"postgresql://kpe:{PASSWORD}/x", DatabaseSettingError, "must be"),
        (f"oracle://kpe:{PASSWORD}@127.0.0.1/x", DatabaseSettingError, "must be"),
        ("sqlite://", DatabaseSettingError, "must be"),
        (f"{tmp_path}/absent/kpe.db", DatabaseSettingError, "unable to open"),
        (f"{tmp_path}/notes.txt", DatabaseSettingError, "not a database"),
    ]:
        with pytest.raises(kind, match=words) as raised:
            Database(address, "kpe").resume(ENDS)
        assert PASSWORD not in str(raised.value)


def test_the_manual_has_every_table_and_column():
    manual = (Path(__file__).parents[2] / "docs/mirror.md").read_text("utf-8")
    for table in Tables("kpe_").metadata.sorted_tables:
        line = re.search(rf"^\| `{table.name}` \|.*", manual, re.MULTILINE)[0]
        assert [name for name in table.columns.keys() if f"`{name}`" not in line] == []  # noqa: SIM118
