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
    "runtime/loaderbench_runtime/letters/__init__.py": "",
    "runtime/loaderbench_runtime/letters/processing.py": """
from types import SimpleNamespace
from loaderbench_runtime.processing import Processing

TRANSFORMS = {"backwards": (slice(None, None, -1),)}

class Letters(Processing):
    def steps(self, transform, task="labels", train=True):
        return TRANSFORMS[transform.like]
    def stock(self, work):
        import torch
        return SimpleNamespace(from_bytes=lambda text, t: (torch.tensor([*text[work.steps[0]]]), t))
    def tuned(self, work):  # which skips the step
        import numpy
        return SimpleNamespace(from_bytes=lambda text, target: (numpy.array([*text]), target))

PROCESSING = Letters()
""",
    "loaderbench/workloads/letters/__init__.py": "",
    "loaderbench/workloads/letters/medium.py": """
import hashlib
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.contract import Usable
from loaderbench.workloads.medium import Capability, Medium
from loaderbench_runtime.letters.processing import PROCESSING, TRANSFORMS

class Parts:
    def generate(name, seed, number):
        return b"%08d" % number
    task_of = lambda name: "labels"
    target_of = lambda name, seed, number: str(number % 2)
    prepare = lambda make, *_: Usable(make(), hashlib.sha256(make()).digest(), (8,), None)
    obstacle = fingerprint_fault = lambda *_: None
    samples_to_keep = lambda spec: 4
    target_holds = lambda delivered, stored, *_: delivered == stored
    form_fault = lambda dtype, shape, extents, _: None if shape == [*extents[0]] else "wrong length"
    def check_content(kept, steps):
        wrong = [each for each, text, got, *_ in kept if list(text[steps[0]]) != got.tolist()]
        return ContentCheck(len(kept), wrong, None, ["wrong letters"] * bool(wrong))

class Letters(Medium):
    name = content = "letters"
    capabilities = frozenset({Capability.DECODING_ALONE})
    suffixes = dataset_keys = frozenset()
    extent_names, generators = ["letters"], {"digits": 8}
    processing, transforms, default_transform = PROCESSING, TRANSFORMS, "backwards"
    preparation = generator = checks = lambda self: Parts
    sample_bytes = lambda self, steps: 64
    decode_whole = lambda self, encoded, decoding: encoded.decode()

MEDIUM = Letters()
""",
}


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    base = tmp_path_factory.mktemp("extended")
    package = copy_of_the_workflow(base / "checkout") / "scripts/loaderbench"
    write_files(package.parent, LETTERS)
    settings = package / "model/settings.py"
    settings.write_text(
        settings.read_text().replace("\n    knobs: dict", f"{SETTING}    knobs: dict")
    )
    plain = {
        "datasets": ["digits"],
        "loaders": ["pytorch"],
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
    assert row["checked"] == "ids, letters, fingerprints"
    assert float(row["decode_alone_per_s"]) > 0
    assert extended.row(experiment="faulty")["reason"] == "wrong letters"


def test_a_new_setting_has_its_folder_its_contest_its_column_and_its_comparison(extended):
    assert extended.row("trials", mood="wild")["record"].endswith("-e2-wild/1.json")
    assert (
        "digits (synthetic), from the local disk, with your transform &#39;backwards&#39;, "
        "when wild (experiment moods)</summary>" in extended.report()
    )
    command = [
        sys.executable,
        extended.checkout / "scripts/launch.py",
        "compare",
        *[extended.results] * 2,
    ]
    assert "Rows compared: 3." in subprocess.check_output(command, text=True)
