import json
import re
import signal
from urllib.parse import quote

import pytest

from kpe_core.evaluation.labels import LabelledSet, read_labels
from kpe_core.evaluation.measures import Output, measure
from kpe_core.reading.files import read_records
from streams import samples
from tests.servers import wait_until
from tests.service.harness import Service
from tests.service.news import agreement, final


def test_the_commands_carry_articles_to_events_as_process_does(real_kafka, service):
    worker = service.start()
    assert "Sent 39 articles" in service.kpe("publish", samples.PATH).stderr
    service.settle()
    ours, theirs = (
        service.json("tail", "--from-beginning", "--idle-exit", 0.5),
        service.json("process", "-j1", samples.PATH),
    )
    assert len(ours) == len(theirs)
    assert agreement(final(ours), final(theirs)) == 1
    assert not service.json("tail", "--idle-exit", 0.2)

    assert worker.metric("kpe_articles_total", outcome="published") == 39
    assert worker.metric("kpe_events_total") == len(ours)
    assert worker.metric("kpe_window_articles") == 39
    wait_until(lambda: not worker.metric("kpe_consumer_lag_records"))
    assert [worker.get(path)[0] for path in ("/healthz", "/", "/api/stories")] == [200] * 3
    assert worker.stop() == 0
    assert {line["level"] for line in worker.logged()} == {"info"}
    assert len(worker.logged()) == len(worker.output.splitlines())


def test_a_redelivered_article_counts_once_and_its_events_repeat_with_their_ids(service):
    worker, article = service.start(), {"id": "記事 1/2", "title": "新空港が開港", "version": 1}
    for _ in range(2):
        service.publish([article])
        service.settle()
    for suffix in "keyphrases", "related", "stories":
        first, second = service.records(suffix)
        assert (first.key, first.value, first.headers) == (second.key, second.value, second.headers)
        event, headers = json.loads(first.value), {name: value.decode("ascii") for name, value in first.headers}
        assert first.key.decode() == event.get("article_id", event.get("story_id"))
        assert headers["ce_id"] == f"{event['type']}/{quote(first.key, safe='')}/{event['revision']}"
        assert (headers["ce_specversion"], headers["ce_type"]) == ("1.0", event["type"])
        assert headers["ce_source"] == f"/kpe/{service.cluster.prefix}"
    assert worker.metric("kpe_window_articles") == worker.metric("kpe_articles_total", outcome="repeated") == 1


def test_the_demo_shows_events_takes_more_and_stops_on_ctrl_c():
    with Service("127.0.0.1:1", "redis://127.0.0.1:1", "kpe") as service:
        demo = service.start(command=["demo"])
        wait_until(lambda: "Ctrl-C stops" in demo.output)
        assert "keeps nothing" in demo.output
        assert f"http://{demo.address}/" in demo.output
        assert demo.output.index("keyphrases  sample-39") < demo.output.index("Fed 39 articles")

        broker = demo.output.split("kpe publish --kafka ")[1].split()[0]
        service.kpe("publish", stdin='{"id": "more", "title": "北浜線が再び運休"}', kafka=broker)
        wait_until(lambda: "keyphrases  more" in demo.output)
        # The first leaves a tombstone in the log, which the second must get past.
        for id_ in "more", "sample-01":
            service.kpe("publish", stdin=json.dumps({"id": id_, "status": "canceled"}), kafka=broker)
            wait_until(lambda id_=id_: re.search(rf"keyphrases  {id_}  r\d+  retracted", demo.output))
        assert not demo.logged()
        assert demo.stop(signal.SIGINT) == 0
        assert "Traceback" not in demo.output


def demo_window(file, **settings):
    with Service("127.0.0.1:1", "redis://127.0.0.1:1", "kpe") as service:
        demo = service.start(command=["demo", file], **settings)
        wait_until(lambda: "Ctrl-C stops" in demo.output, 240)
        return demo.metric("kpe_articles_total", outcome="published"), demo.metric("kpe_window_articles")


def test_the_demo_honours_the_windows_settings():
    assert demo_window(samples.PATH, window_articles=5) == (39, 5)


def test_the_demo_keeps_every_article_of_three_years(data_dir):
    assert demo_window(data_dir / "wikinews_2005_2007.jsonl") == (1900, 1900)


def catch_up(service):
    """Large stories wait for a quiet spell."""
    service.settle()
    wait_until(lambda: not any(worker.metric("kpe_stale_articles") for worker in service.workers), 120)
    service.settle()


@pytest.mark.chaos
def test_real_news_through_the_service_agrees_with_process(real_kafka, service, data_dir):
    file = data_dir / "wikinews_2005_2007.jsonl"
    service.start()
    service.kpe("publish", file)
    catch_up(service)
    ours, theirs = service.json("tail", "--from-beginning", "--idle-exit", 1), service.json("process", "-j1", file)
    share = agreement(final(ours), final(theirs))
    print(f"{len(ours)} events, {len(theirs)} from process; {share:.4f} of the final rankings agree")
    assert sum(kind == "keyphrases" for kind, _ in final(ours)) == len(file.read_text().splitlines())
    assert share >= 0.98


@pytest.mark.chaos
@pytest.mark.parametrize("workers", [1, 3])
def test_an_archive_published_at_once_to_six_partitions_keeps_its_quality(
    real_kafka, redis_server, prefix, data_dir, workers
):
    file = data_dir / "wikinews_2005_2007.jsonl"
    with file.open("rb") as lines:
        labels = LabelledSet(read_labels(record.article, record.value) for record in read_records(lines))

    def sharing(events):
        last = final(events)
        phrases = [
            [each["text"] for each in last["keyphrases", article.id]["keyphrases"]] for article in labels.articles
        ]
        return measure(labels, Output(phrases))["F@5"].value

    with Service(real_kafka.address, redis_server.url, prefix, partitions=6) as service:
        for worker in [service.start(wait=False) for _ in range(workers)]:
            worker.wait_ready()
        service.settle()
        service.kpe("publish", file)
        catch_up(service)
        ours, in_order = sharing(service.events()), sharing(service.json("process", "-j1", file))
    print(f"F@5 {ours:.3f} with {workers} workers, {in_order:.3f} in order")
    assert ours >= in_order - 0.03
