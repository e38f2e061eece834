import pytest

from tests.servers import Kafka
from tests.service.harness import Service


@pytest.fixture
def service(kafka, redis_server, prefix):
    quick = {"session_timeout": 3} if isinstance(kafka, Kafka) else {}  # The embedded broker needs longer.
    with Service(kafka.address, redis_server.url, prefix, **quick) as service:
        yield service
