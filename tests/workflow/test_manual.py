"""Follows the tutorial and the guides to the letter, in one folder."""

import os
import re
import shlex
import socket
import subprocess
import sys

import pytest
from test_own_loader import NAMED_BLOCK

from images import tinted, write_files
from runs import ROOT, THOROUGH, thorough

NAMES = ("tutorial", "watch", "faster", "switch", "data", "compare")
PAGES = "".join((ROOT / f"docs/{name}.md").read_text() for name in NAMES)
COMMANDS = "".join(re.findall(r"^```sh\n(.*?)^```", PAGES, re.MULTILINE | re.DOTALL)).splitlines()
# These take minutes each, so without --thorough they are only planned.
STUDIES = re.compile(r"loaderbench (look |tune )?--config(?!file study)")


@pytest.fixture(scope="module")
def outputs(tmp_path_factory, env_programs):
    """What each command printed, by the command."""
    folder, venv = tmp_path_factory.mktemp("job"), tmp_path_factory.mktemp("venv")
    python, programs = env_programs("pytorch") / "python", venv / "bin"
    subprocess.run([python, "-m", "venv", "--system-site-packages", venv], check=True)
    write_files(folder, dict(NAMED_BLOCK.findall(PAGES)))
    write_files(folder / "data", tinted(64, (320, 240)))
    ours = shlex.join([sys.executable, "-E", str(ROOT / "scripts/launch.py")])
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | {
        "PATH": f"{programs}:{python.parent}:{os.environ['PATH']}",
        "CLONE": str(ROOT),
        "LOADERBENCH_CURRENT_PYTHON": str(programs / "python"),  # as ./run sets it
        "GLOO_SOCKET_IFNAME": "lo",
        "PET_MASTER_PORT": str(port),
    }
    found = {}
    for command in dict.fromkeys(COMMANDS):
        typed = re.sub("^loaderbench", ours, command)
        typed += " -n" if STUDIES.match(command) and not THOROUGH else ""
        done = subprocess.run(
            typed, shell=True, cwd=folder, env=variables, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
        found[command] = done.stdout + done.stderr
    return found


def said(outputs, words):
    (found,) = (output for command, output in outputs.items() if words in command)
    return found


def test_watch_and_check_say_where_the_time_goes_and_find_no_fault(outputs):
    assert re.search(r"train\.py:\d+ +training", said(outputs, "watch -- "))
    for part in ("samples/s", "emulated A100", "decoding", "RandomResizedCrop", "\nNext\n"):
        assert part in said(outputs, " check -- ")
    measured = (
        r"persistent_workers=True(,  #|:) \d+\.\d\d times \(.*\), (ahead|behind|tied|not settled)"
    )
    form, outcome = re.search(measured, said(outputs, " check -- ")).groups()
    assert form == ":" or outcome == "ahead"  # only what is ahead is given as code to paste
    for step in ("watch -- ", " check -- ", "watch --faster -- "):
        assert "No fault was found" in said(outputs, step)


def test_faster_speeds_up_the_script_with_and_without_an_edit(outputs):
    assert "faster changed nothing" not in said(outputs, "watch --faster -- ")
    assert "faster: sped up" in said(outputs, "python train_faster.py")


@pytest.mark.parametrize("step", ["python train_faster.py", "torchrun"])
def test_the_loss_falls_as_with_the_stock_loader(outputs, step):
    def fall(output):
        def mean(epoch):
            losses = re.findall(rf"epoch {epoch}: loss (\d\.\d{{3}})", output)
            return sum(map(float, losses)) / len(losses)

        return mean(0) - mean(5)

    stock = fall(said(outputs, "watch -- "))
    assert stock > 0.4
    assert fall(said(outputs, step)) == pytest.approx(stock, rel=0.25)


def test_the_other_guides_give_what_they_say(outputs):
    for step in ("--cache-gb 1", "python train_cached.py"):
        assert re.search(r"second epoch, the cache answered [1-9]", said(outputs, step))
    assert "No fault was found" in said(outputs, "train.py:train_loader")
    assert "finished epoch 2" in said(outputs, "python train_resumable.py")
    assert "train 153, val 39 (used)" in said(outputs, "--labels manifest.jsonl")


@thorough
@pytest.mark.parametrize("config", ["media.yaml", "office.yaml"])
def test_every_row_of_a_guide_s_study_has_a_rate(outputs, config):
    assert ("Use " in said(outputs, config), "Without a rate" in said(outputs, config)) == (
        True,
        False,
    )
