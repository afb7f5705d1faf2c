"""A second run in a folder that a release really wrote. The releases come from git's history."""

import csv
import subprocess

import pytest

from runs import ROOT, Study, thorough

TRIAL = {"datasets": ["random"], "loaders": ["pytorch"], "recipes": ["stock"], "batch_size": 8}
TRIAL |= {"workers": 1, "repetitions": 1, "transform": "eval", "references": False}


@thorough
@pytest.mark.parametrize("release", ["ad6a865", "26476fc", "88f6c6c"])
def test_a_study_runs_again_after_an_upgrade(tmp_path, release):
    archive = subprocess.run(["git", "archive", release], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip("needs the repository's history")
    (old := tmp_path / release).mkdir()
    subprocess.run(["tar", "-xC", old], input=archive.stdout, check=True)
    config = {"datasets": {"random": {"samples": 24}}, "experiments": {"local": TRIAL}}
    before, after = Study(tmp_path / "study", config), Study(tmp_path / "study", config)
    before.command = [old / "run"]
    before.run()
    after.run()
    (row,) = csv.DictReader((after.results / "summary.csv").open())
    assert (row["status"], after.pending()) == ("ok", set())
