"""Further rounds, the baseline that suits a storage, and the command that adopts the answer."""

import re
import shlex
import subprocess

import pytest

from images import class_files, write_files
from prepared import converted
from runs import Study

EXPERIMENT = {"datasets": ["random"], "loaders": ["pytorch"], "references": False, "workers": 1}
EXPERIMENT |= {"storages": ["far"], "transform": "decode", "batch_size": 16, "repetitions": 1}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The link sets the rates: stock waits for 16 round trips a batch, and tuned for one."""
    config = {
        "datasets": {"random": {"samples": 32}},
        "storages": {"far": {"emulate": {"rtt_ms": 40, "bandwidth_mb_s": 500}}},
        "experiments": {"far": EXPERIMENT | {"recipes": ["stock", "tuned"]}},
    }
    study = Study(tmp_path_factory.mktemp("rounds") / "it's here", config)
    study.without_budget, study.first_trials = study.run(), study.table("trials")
    study.command += ["--config", "budget_s=3000"]  # so that the rounds end by themselves
    study.with_budget = study.run()
    return study


def test_no_gain_is_claimed_over_a_baseline_that_only_waited(study):
    assert len(study.first_trials) == 2
    assert "mostly waited for this storage with 1 worker." in study.without_budget
    assert ", run the same command with `--config budget_s=300`" in study.without_budget


def test_a_budget_gives_the_baseline_more_workers(study):
    stock = [row["workers"] for row in study.table("summary") if row["recipe"] == "stock"]
    assert stock == ["1", "2"]  # an epoch has two batches
    assert "mostly waited for this storage with 2 workers" in study.with_budget


def test_rounds_of_another_run_are_other_rounds(study):
    (first,) = {row["round"] for row in study.first_trials}
    later = [row["round"] for row in study.table("trials") if row not in study.first_trials]
    assert len(later) > len(set(later)) > 0
    assert first.partition("/")[0] not in {each.partition("/")[0] for each in later}
    assert study.pending() == set()


def test_the_command_in_the_answer_writes_a_loader_and_overwrites_nothing(
    study, env_programs, tmp_path
):
    (command,) = re.findall(r"To adopt it: (.*)", study.with_budget)
    arguments = [*study.command[:-2], *shlex.split(command)[1:]]
    first, again = (
        subprocess.run(arguments, cwd=study.folder.parent, capture_output=True, text=True)
        for _time in range(2)
    )
    assert (first.returncode, again.returncode, "loader.py exists" in again.stderr) == (0, 2, True)
    run = [env_programs("pytorch") / "python", "-I", study.folder.parent / "loader.py"]
    assert "only 32 synthetic samples" in subprocess.run(run, capture_output=True, text=True).stderr
    converted(write_files(tmp_path / "photos", class_files(20)), tmp_path / "converted")
    assert subprocess.check_output([*run, tmp_path / "converted"], text=True) == "20 samples\n"


def test_a_first_look_runs_in_the_one_env(tmp_path):
    photos = write_files(tmp_path / "photos", class_files(20))
    look = Study(tmp_path / "work", {"experiments": {"first-look": {"repetitions": 1}}})
    look.run("look", "--config", f"data={photos}")
    rows = [
        (r["recipe"], r["status"], r["full_samples"], r["remarks"]) for r in look.table("summary")
    ]
    assert rows == [(recipe, "ok", "20", "") for recipe in ("stock", "faster", "tuned")]
    log = min((look.folder / ".snakemake/log").iterdir()).read_text()
    assert log.count("Activating conda environment") == 1
