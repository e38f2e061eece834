"""What goes into a batch."""

import time

from streams.service.topics import LOG
from tests.linking.newsroom import count_update
from tests.servers import wait_until


def update(number):
    article = count_update(number)
    return article | {"published_at": article["published_at"].isoformat()}


def batches(worker, stage):
    return worker.metric("kpe_stage_duration_seconds_count", stage=stage)


def test_all_that_comes_during_a_batch_goes_in_the_next(real_kafka, service):
    worker = service.start()
    with worker.analyser_frozen():
        time.sleep(1)  # The agent now waits for it, with an empty batch in hand.
        for number in range(6):
            service.publish([update(number)])
            time.sleep(0.4)  # Long enough for each to be fetched alone.
    wait_until(lambda: worker.metric("kpe_articles_total") == 6)
    assert batches(worker, "analyse") == 1


def test_tombstones_reach_the_log_and_the_linker_steps_over_them(real_kafka, service):
    worker = service.start(window_articles=2)
    for number in range(8):
        service.publish([update(number)])
        wait_until(lambda: worker.metric("kpe_articles_total") > number)  # noqa: B023
    service.settle()
    log = service.records(LOG)
    assert sum(record.value is None for record in log) == 6
    assert worker.metric("kpe_records_total", consumer="link") == 8
