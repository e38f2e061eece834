import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

pytest_plugins = ["tests.servers.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    """Real news, which is not ours to ship. docs/contributing.md says what the folder holds."""
    if "KPE_TEST_DATA" not in os.environ:
        pytest.skip("set KPE_TEST_DATA to the folder of real articles")
    return Path(os.environ["KPE_TEST_DATA"])


def pytest_configure():
    """A shell starts a background job with Ctrl-C ignored, and the programs under test would inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
