import json
import os
import subprocess
from pathlib import Path

import pytest

from runs import OUR_PACKAGES


@pytest.fixture(scope="module")
def python(env_programs):
    return env_programs("pytorch") / "python"


@pytest.mark.parametrize("sharing", ["file_descriptor", "file_system"])
def test_memory_is_used_again_but_never_under_a_batch_that_is_kept(python, sharing):
    command = [python, Path(__file__).parent / "in_env/kept_batches.py", sharing]
    found = json.loads(
        subprocess.check_output(command, env=os.environ | {"PYTHONPATH": OUR_PACKAGES})
    )
    assert [found[kept]["wrong"] for kept in ("none", "some", "all")] == [0, 0, 0]
    assert min(found[kept]["reused"] for kept in ("none", "some")) > 40
    assert found["left_open"] < 10
