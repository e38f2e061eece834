import pytest

from tests.servers.fixtures import _needing
from tests.servers.postgresql import PostgreSQL


@pytest.fixture(scope="package")
def postgresql():
    server = _needing(PostgreSQL.__enter__, PostgreSQL())
    yield server
    server.__exit__()


@pytest.fixture(params=["sqlite", "postgresql"])
def url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path}/kpe.db"
    return request.getfixturevalue("postgresql").new_database()
