import os
import sys

import pytest
from hypothesis import settings

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
os.environ["LOADERBENCH_RERUNS"] = "0"  # tests run side by side, and so disturb each other
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or hundreds of processes each compile our code
if "--thorough" in sys.argv:  # modules read it on import, in other processes too
    os.environ["LOADERBENCH_THOROUGH"] = "1"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# With the unit tests, these take one loader through the whole workflow.
QUICK_WORKFLOW_TESTS = ("test_bad_input", "test_extending")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="the unit tests, and one short run")
    parser.addoption("--thorough", action="store_true", help="every case with every loader")


def pytest_ignore_collect(collection_path, config):
    is_slow = (
        collection_path.match("workflow/test_*.py")
        and collection_path.stem not in QUICK_WORKFLOW_TESTS
    )
    return True if is_slow and config.getoption("quick") else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keeps tests that share a run in one process, and starts with the longest runs."""

    def group_of(item):
        if hasattr(item.module, "study_part"):
            return "common"
        if "tiny" in item.fixturenames:
            return "tiny"
        loader = getattr(item, "callspec", None) and item.callspec.params.get("found")
        return f"{item.path.stem}-{loader}" if loader else item.path.stem

    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    items.sort(key=lambda item: (group_of(item) != "common", item.path.parent.name == "unit"))
