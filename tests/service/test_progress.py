import pytest

from streams.service.kafka import Message
from streams.service.progress import Progress, Published, reconcile

EVENT, TOMBSTONE = Message("events", b"a", b"{}"), Message("log", b"a", None)
STORED = Progress("log", base=0, offset=50, confirmed=40, events=[EVENT], chores=[TOMBSTONE])


@pytest.mark.parametrize(
    ("stored", "published", "log_id", "end", "base", "offset", "resent", "behind"),
    [
        pytest.param(Progress(), Published(0, 0), "log", 30, 0, 0, False, False, id="first start with a backlog"),
        pytest.param(STORED, Published(0, 40), "log", 90, 0, 50, True, False, id="killed before publishing"),
        pytest.param(STORED, Published(0, 50), "log", 90, 0, 50, False, False, id="killed after publishing"),
        pytest.param(STORED, Published(0, 70), "log", 90, 0, 50, False, True, id="store restored"),
        pytest.param(Progress(), Published(0, 70), "log", 90, 0, 0, False, True, id="store gone"),
        pytest.param(STORED, None, "log", 90, 0, 50, True, True, id="group gone"),
        pytest.param(Progress(), None, "log", 90, 0, 0, False, True, id="store and group gone"),
        pytest.param(STORED, Published(0, 0), "new", 90, 50, 0, True, False, id="new log, already longer"),
        pytest.param(Progress(), Published(50, 5), "new", 9, 50, 0, False, True, id="new log, then store gone"),
        pytest.param(STORED, Published(70, 5), "new", 9, 70, 0, False, True, id="new log, then store restored"),
        pytest.param(STORED, Published(0, 10), "log", 90, 50, 10, True, False, id="Kafka restored"),
        pytest.param(STORED, Published(0, 50), "log", 20, 50, 0, False, True, id="log cut short"),
    ],
)
def test_where_the_linker_goes_on(stored, published, log_id, end, base, offset, resent, behind):
    plan = reconcile(stored, published, log_id, end)
    assert (plan.progress.base, plan.progress.offset, plan.behind) == (base, offset, behind)
    assert plan.progress.events == [EVENT] * resent
    assert plan.progress.chores == stored.chores
    # A worker that dies having stored the plan leaves its successor the same.
    again = reconcile(plan.progress, published, log_id, end)
    assert (again.progress.offset, again.progress.events, again.behind) == (offset, plan.progress.events, behind)
    assert again.progress.base >= base
