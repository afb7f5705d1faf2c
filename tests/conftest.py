import os

import pytest
from hypothesis import settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


# With the unit tests, these take one loader through the whole workflow.
QUICK_WORKFLOW_TESTS = ("test_bad_input", "test_extending")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="the unit tests, and one short run")


def pytest_ignore_collect(collection_path, config):
    is_slow = (
        collection_path.match("workflow/test_*.py")
        and collection_path.stem not in QUICK_WORKFLOW_TESTS
    )
    return True if is_slow and config.getoption("quick") else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a run of the workflow stay in one process."""
    for item in items:
        shared = "tiny" if "tiny" in item.fixturenames else item.path.stem
        item.add_marker(pytest.mark.xdist_group(shared))
