import pytest


@pytest.fixture
def url(database_url):
    return database_url
