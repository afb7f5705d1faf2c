import os

import pytest
from hypothesis import settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a run of the workflow stay in one process."""
    for item in items:
        shared = "tiny" if "tiny" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(shared))
