import json
from pathlib import Path

import pytest

from streams import samples
from tests.linking.newsroom import BEARS
from tests.service.harness import Service

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="package")
def loaded(kafka, redis_server):
    """A running service that has been sent the samples, a theme, a withdrawal and a bad record."""
    with Service(kafka.address, redis_server.url, "deploy") as service:
        service.start()
        service.publish(bear | {"published_at": bear["published_at"].isoformat()} for bear in BEARS)
        articles = list(map(json.loads, samples.PATH.read_bytes().splitlines()))
        service.publish([*articles, {"id": articles[0]["id"], "status": "canceled"}, b"\xff"], headers=[("a", b"1")])
        service.settle()
        yield service
