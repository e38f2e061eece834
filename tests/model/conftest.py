import pytest

from kpe_core.model.folder import Model
from kpe_core.reading.files import read_articles
from streams import samples


@pytest.fixture(scope="session")
def sample_articles():
    with samples.PATH.open("rb") as file:
        return list(read_articles(file))


@pytest.fixture(scope="session")
def bundled():
    return Model.load()
