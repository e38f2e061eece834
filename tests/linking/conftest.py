import pytest

from tests.linking.newsroom import Newsroom


@pytest.fixture
def newsroom(store):
    return Newsroom(store)
