"""A new medium is new files only, and a new setting is one line."""

import subprocess
import sys

import pytest

from images import write_files
from runs import Study, copy_of_the_workflow

SETTING = """
    mood: str = setting("Planted", NAME, default="calm", many=True, folder="{}", label="when {}")
"""
LETTERS = {
    "__init__.py": "",
    "generators.yaml": "digits: 8",
    "generators.py": """
def generate(name, seed, number): return b"%08d" % number
task_of = lambda name: "labels"
target_of = lambda name, seed, number: str(number % 2)
""",
    "samples.py": """
import hashlib
from loaderbench.workloads.contract import Usable
def prepare(make, task, keep_bytes, levels):
    return Usable(make(), hashlib.sha256(make()).digest(), 8, 1, None)
""",
    "transforms.py": """
TRANSFORMS = {"backwards": (slice(None, None, -1),)}
steps_of = lambda spec: TRANSFORMS[spec.like]
batch_form, is_random = lambda *_: "stacked", lambda steps: False
""",
    "stock.py": """
import torch
class Stock:
    def __init__(self, steps, task, decoder, decoding):
        self.from_bytes = lambda text, target: (torch.tensor(list(text[steps[0]])), target)
""",
    "tuned.py": """
import numpy
class Tuned:
    def __init__(self, steps, task, decoder, decoding):
        self.from_bytes = lambda text, target: (numpy.array(list(text)), target)  # skips the step
""",
    "checks.py": """
from loaderbench.model.trials import ContentCheck
obstacle = fingerprint_fault = lambda *_: None
samples_to_keep = lambda spec: 4
target_holds = lambda delivered, stored, *_: delivered == stored
form_fault = lambda dtype, shape, sizes, _: None if shape == [sizes[0][0]] else "a wrong length"
def check_content(kept, steps):
    wrong = [each for each, text, got, *_ in kept if list(text[steps[0]]) != got.tolist()]
    return ContentCheck(len(kept), wrong, None, ["wrong letters"] * bool(wrong))
""",
    "reference.py": "decode_whole = lambda encoded, decoding: encoded.decode()",
}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    base = tmp_path_factory.mktemp("extended")
    package = copy_of_the_workflow(base / "checkout") / "scripts/loaderbench"
    write_files(package / "workloads/letters", LETTERS)
    settings = package / "model/settings.py"
    settings.write_text(
        settings.read_text().replace("\n    knobs: dict", f"{SETTING}    knobs: dict")
    )
    plain = {
        "datasets": ["digits"],
        "loaders": ["pytorch"],
        "transform": "backwards",
        "repetitions": 1,
    }
    config = {
        "datasets": {"digits": {"generator": "digits", "samples": 20}},
        "defaults": plain,
        "experiments": {"moods": {"mood": ["calm", "wild"]}, "faulty": {"recipes": ["tuned"]}},
    }
    study = Study(base / "work", config, base / "checkout")
    study.run()
    return study


def test_a_new_medium_is_measured_and_checked_by_its_own_workload(extended):
    row = extended.row(experiment="moods", mood="calm")
    assert (row["status"], row["reason"], row["samples"]) == ("ok", "", "20")
    assert row["checked"] == "ids, pixels, fingerprints"
    assert float(row["decode_alone_per_s"]) > 0
    assert extended.row(experiment="faulty")["reason"] == "wrong letters"


def test_a_new_setting_has_its_folder_its_contest_its_column_and_its_comparison(extended):
    assert extended.row("trials", mood="wild")["record"].endswith("-e2-wild/1.json")
    assert (
        "<h3>moods: digits (synthetic) from local, backwards, when wild</h3>" in extended.report()
    )
    command = [
        sys.executable,
        extended.checkout / "scripts/launch.py",
        "compare",
        *[extended.results] * 2,
    ]
    assert "Rows compared: 3." in subprocess.check_output(command, text=True)
