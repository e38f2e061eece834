"""docs/newsroom.md, with its commands, feed and SQL as they stand there."""

import re
import shlex

from sqlalchemy.exc import DatabaseError

from streams.mirror.tables import Tables
from tests.deploy.conftest import ROOT
from tests.mirror.events import query
from tests.polling.newspaper import Newspaper
from tests.servers import free_port, wait_until
from tests.service.harness import Service

PAGE = (ROOT / "docs/newsroom.md").read_text("utf-8")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def test_from_a_feed_to_both_databases(real_kafka, redis_server, postgresql, prefix, tmp_path):
    (start, withdrawal), [feed], (box, tags, tag_page), (first, corrected) = map(blocks, ["sh", "xml", "sql", "text"])
    urls = [f"sqlite:///{tmp_path}/site.db", postgresql.new_database()]

    def wait_for(sql, is_right, **parameters):
        def holds():
            try:
                return all(is_right(query(url, sql, **parameters)) for url in urls)
            except DatabaseError:  # The tables are yet to be made.
                return False

        wait_until(holds, what=sql)

    def wait_for_box(shown):
        wait_for(box, lambda rows: "".join(f"{title} | {url}\n" for title, url in rows) == shown, article_id="101")

    def wait_for_tag_page(*ids):
        wait_for(tag_page, lambda rows: tuple(row[1][-3:] for row in rows) == ids, tag_id=tag_id)

    with Newspaper() as newspaper, Service(real_kafka.address, redis_server.url, prefix) as service:
        start = start.replace("https://news.example/feed", newspaper.serve("/feed", feed.encode()))
        for line in [*start.replace("sqlite:///site.db", urls[0]).splitlines(), f"kpe mirror {urls[1]}"]:
            service.start(wait=False, command=shlex.split(line)[1:], interval=0.2, metrics=f"127.0.0.1:{free_port()}")
        wait_for_box(first)
        wait_for(tags, lambda rows: "北浜線" in dict(rows).values(), article_id="101")
        [tag_id] = (id_ for id_, name in query(urls[0], tags, article_id="101") if name == "北浜線")
        wait_for_tag_page("103", "101")

        newspaper.serve("/feed", feed.replace("2週間", "3週間").encode())
        wait_for_box(corrected)

        _, record, _, _, *command = shlex.split(withdrawal)
        service.kpe(*command, stdin=record)
        wait_for_box("")
        wait_for_tag_page("101")
        for table in Tables("kpe_").metadata.tables:
            wait_for(f"SELECT * FROM {table}", lambda rows: not re.search("週間|復旧|example/103", str(rows)))
        assert [process.stop() for process in service.workers] == [0] * 4
