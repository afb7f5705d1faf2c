"""Follows docs/your-job.md to the letter."""

import os
import re
import shlex
import shutil
import socket
import subprocess
import sys

import pytest
from test_own_loader import NAMED_BLOCK

from images import tinted, write_files
from runs import ROOT, SHARED_DATA

PAGE = (ROOT / "docs/your-job.md").read_text()
CIFAR = SHARED_DATA / "cifar10-jpeg"


@pytest.fixture(scope="module")
def outputs(tmp_path_factory, env_programs):
    """Of the stock script and of each command, by its first two words."""
    folder, programs = tmp_path_factory.mktemp("job"), env_programs("pytorch")
    write_files(folder, dict(NAMED_BLOCK.findall(PAGE)))
    if CIFAR.is_dir():
        shutil.copytree(CIFAR, folder / "data")
    else:
        write_files(folder / "data", tinted(64))
    ours = shlex.join([sys.executable, "-E", str(ROOT / "scripts/launch.py")])
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "PATH": f"{programs}:{os.environ['PATH']}",
        "LOADERBENCH_CURRENT_PYTHON": str(programs / "python"),  # as ./run sets it
        "GLOO_SOCKET_IFNAME": "lo",
        "PET_MASTER_PORT": str(port),
    }
    found = {}
    for command in ["python train.py", *re.findall(r"^```sh\n(.*)\n```", PAGE, re.MULTILINE)]:
        typed = re.sub("^loaderbench", ours, command)
        done = subprocess.run(
            typed, shell=True, cwd=folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        found[" ".join(command.split()[:2])] = done.stdout + done.stderr
    return found


def test_the_check_says_where_the_time_goes_and_what_it_tried(outputs):
    for part in ("samples/s", "emulated A100", "decoding", "RandomResizedCrop", "collation"):
        assert part in outputs["loaderbench check"]
    assert "persistent_workers=True" in outputs["loaderbench check"]
    assert "No fault was found" in outputs["loaderbench check"]


def test_the_loss_falls_with_the_exported_loader_as_with_the_stock_one(outputs):
    def fall(output):
        def mean(epochs):
            losses = re.findall(rf"epoch (?:{epochs}): loss (\d\.\d{{3}})", output)
            return sum(map(float, losses)) / len(losses)

        return mean("0") - mean("9|10|11")

    stock, exported = fall(outputs["python train.py"]), fall(outputs["torchrun --nproc-per-node"])
    assert stock > 0.4
    assert exported == pytest.approx(stock, rel=0.25)
