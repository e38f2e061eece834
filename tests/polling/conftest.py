import pytest

from tests.polling.newspaper import Newspaper


@pytest.fixture
def newspaper():
    with Newspaper() as server:
        yield server
