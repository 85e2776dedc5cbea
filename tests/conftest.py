import os
import tempfile

import pytest


@pytest.fixture(autouse=True, scope="session")
def private_cache():
    """Keeps the tests' records and features out of the user's cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["MMI_TF_CACHE"] = folder
        yield
