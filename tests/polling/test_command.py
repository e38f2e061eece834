"""`kpe poll`, against servers of the test's own."""

import gzip
import json
import tracemalloc
from base64 import b64encode
from email.utils import formatdate
from itertools import pairwise

import pytest
from click.testing import CliRunner

from streams.cli import main
from streams.polling.poller import LONGEST_BACK_OFF, back_off
from streams.service import clients
from streams.service.kafka import KafkaUnavailableError
from streams.service.topics import ARTICLES, POLLED
from tests.polling.newspaper import Newspaper, ids, item, rss
from tests.servers import free_port, wait_until
from tests.service.harness import Service


def printed(*arguments, status=0):
    done = CliRunner().invoke(main, ["poll", "--once", "--print", *arguments], catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return done


def trickle(handler):
    handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
    while not handler.server.closing.wait(0.05):
        handler.wfile.write(b" ")


@pytest.fixture
def service(real_kafka, prefix):
    with Service(real_kafka.address, None, prefix) as service:
        service.sent = lambda: ids(record.value for record in service.records(ARTICLES))
        yield service


def test_bad_feeds_are_explained_without_their_secrets_and_the_good_one_is_read(newspaper):
    dead = f"127.0.0.1:{free_port()}"
    pages = {
        "HTTP status 404": (404, {}, b""),
        "HTTP status 304": (304, {}, b""),
        "none was read": b"<!DOCTYPE html><html><body>Please log in</body></html>",
        "is empty": b"",
        "cut short": (200, {"Content-Length": 9999}, rss(item(9))),
        "could not be decompressed": (200, {"Content-Encoding": "gzip"}, rss(item(9))),
        "over 0.1 MB": rss(item(9)) + b" " * 100_000,
        "more than 5 times": (302, {"Location": "?token=SECRET"}, b""),
        "no web address": (302, {"Location": f"ftp://SECRET@{dead}/"}, b""),
        "private network": (302, {"Location": f"http://localhost:{newspaper.server_port}/good"}, b""),
        "the request failed": lambda handler: handler.wfile.write(b"no HTTP\r\n\r\n"),
    }
    urls = {cause: newspaper.serve(f"/{number}", page) for number, (cause, page) in enumerate(pages.items())}
    urls["Connection refused"] = f"http://{dead}/SECRET0123456789/feed"
    secret_urls = [url.replace("//", "//SECRET:SECRET@") + "?token=SECRET" for url in urls.values()]
    good = newspaper.serve("/good", rss(item(1), {"guid": 2}))
    done = printed(*secret_urls, good, "--max-megabytes=0.1", "--log-level=debug", status=1)

    assert ids(done.stdout.splitlines()) == ["1"]
    assert "SECRET" not in done.stderr
    *lines, summary = done.stderr.splitlines()
    assert summary == "Printed 1 article; refused 1; 12 of 13 feeds failed."
    logged = {int(line["feed"].split()[0]): line.get("cause", "") for line in map(json.loads, lines) if "feed" in line}
    for number, cause in enumerate([*urls, "item 2: the record has neither"], 1):
        assert cause in logged[number]


def test_an_answer_that_never_ends_is_given_up(newspaper):
    assert "took over 0.3 s" in printed(newspaper.serve("/", trickle), "--timeout=0.3", status=1).stderr


@pytest.mark.parametrize("url", ["a.example/SECRET", "ftp://u:SECRET@127.0.0.1/", "http://u:SECRET/x@127.0.0.1/"])
def test_a_wrong_address_is_not_quoted(url):
    assert "SECRET" not in printed(url, status=2).stderr


def test_a_password_that_reads_as_a_path_is_not_shown():
    assert "SECRET" not in printed(f"http://127.0.0.1:{free_port()}/SECRET@127.0.0.1/", status=1).stderr


def test_a_compressed_feed_is_given_up_before_it_fills_memory(newspaper):
    url = newspaper.serve("/", (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(100_000_000), 1)))
    printed(newspaper.serve("/small", (200, {"Content-Encoding": "gzip"}, gzip.compress(rss(item(1))))))
    tracemalloc.start()
    try:
        assert "over 1 MB" in printed(url, "--max-megabytes=1", status=1).stderr
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_a_login_goes_to_its_own_server_and_into_no_link(newspaper):
    feed = rss(item(1, "髙橋氏が当選", link="#top"), item(2, link="news/2")).decode().encode("cp932")
    newspaper.serve("/moved/", (200, {"Content-Type": "text/xml; charset=Shift_JIS"}, feed))
    with Newspaper() as other:
        elsewhere = newspaper.serve("/away", (302, {"Location": other.serve("/", rss())}, b""))
        here = newspaper.serve("/feed", (301, {"Location": "/moved/?token=SECRET"}, b""))
        done = printed(*(url.replace("//", "//desk:p%40ss@") for url in (here, elsewhere)))
    assert newspaper.asked("/moved/")[0].headers["Authorization"] == f"Basic {b64encode(b'desk:p@ss').decode()}"
    assert "Authorization" not in other.requests[0].headers
    second, first = map(json.loads, done.stdout.splitlines())
    assert first["title"] == "髙橋氏が当選"
    assert [first["url"], second["url"]] == [f"http://{newspaper.address}/moved/{end}" for end in ("#top", "news/2")]


def test_a_restart_asks_conditionally_and_sends_nothing_twice(service, newspaper, monkeypatch):
    url = newspaper.serve("/feed", rss(item(2), item(1)))
    dated = newspaper.serve("/dated", (200, {"Last-Modified": formatdate(1e9, usegmt=True)}, rss()))
    fresh = newspaper.serve("/fresh", (200, {"Last-Modified": formatdate(4e9, usegmt=True)}, rss()))
    busy = newspaper.serve("/busy", (429, {"Retry-After": formatdate(4e9, usegmt=True)}, b""))
    printed(url)  # which must not count as sent
    for expected in "Sent 2 articles", "Sent 0 articles":
        assert expected in service.kpe("poll", "--once", url, dated, fresh, busy, status=1).stderr
    assert "If-None-Match" in newspaper.asked("/feed")[-1].headers
    assert newspaper.asked("/dated")[-1].headers["If-Modified-Since"] == formatdate(1e9, usegmt=True)
    assert "If-Modified-Since" not in newspaper.asked("/fresh")[-1].headers
    assert len(newspaper.asked("/busy")) == 1

    def fail(*_):
        raise KafkaUnavailableError("Kafka is down")

    newspaper.serve("/feed", rss(item(3), item(2, "運転を再開")))
    with monkeypatch.context() as patched:
        patched.setattr(clients, "publish", fail)
        assert "Kafka is down" in service.kpe("poll", "--once", url, status=1).stderr
    service.kpe("poll", "--once", feeds=url)
    assert service.sent() == ["1", "2", "2", "3"]
    assert "Sent 2 articles" in service.kpe("poll", "--once", url, "--map", "source='本紙'").stderr
    assert not any("運".encode() in each.value or b"http" in each.value for each in service.records(POLLED))


def test_each_feed_keeps_its_own_pace(service, newspaper):
    urls = [
        newspaper.serve("/silent", trickle),
        newspaper.serve("/broken", (500, {}, b"")),
        newspaper.serve("/busy", (503, {"Retry-After": "3600"}, b"")),
        newspaper.serve("/feed", rss(item(1), {"guid": "blank"})),
    ]
    poller = service.start(wait=False, command=("poll", *urls), interval=0.05, timeout=300)
    wait_until(lambda: poller.logged("new or changed"), what="the first article")
    newspaper.serve("/feed", rss(item(2), item(1), {"guid": "blank"}))
    wait_until(lambda: len(poller.logged("new or changed")) == 2 and len(newspaper.asked("/broken")) > 4)
    newspaper.serve("/broken", rss(item(3)))
    wait_until(lambda: poller.logged("the feed works again"), what="the broken feed to be read")
    assert poller.stop() == 0
    assert service.sent() == ["1", "2", "3"]
    assert len(newspaper.asked("/silent")) == len(newspaper.asked("/busy")) == len(poller.logged("item refused")) == 1
    for failures, (before, after) in enumerate(pairwise(newspaper.asked("/broken")[:5]), 1):
        assert after.at - before.at >= 0.04 * 2**failures


def test_back_off_has_a_ceiling_but_is_never_shorter_than_the_interval():
    assert LONGEST_BACK_OFF / 2 < back_off(60, 10**6) <= LONGEST_BACK_OFF
    assert back_off(7200, 3) == 7200
