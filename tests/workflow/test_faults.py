"""Planted faults: each gets its status and its cause from the runner, and then its row."""

import re
import subprocess
from dataclasses import replace

import pytest

from forked import bench
from images import class_files, write_files
from loaderbench.harness.trial.runner import HarnessError
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.workflow.plan.catalogue import Catalogue
from runs import PLUGIN, Study

LOADERS = Catalogue([str(PLUGIN)]).loaders
LISTING_SHM = 'mount -t tmpfs none /dev/shm && "$@" && ls /dev/shm > "$0"'
RESNET = ConsumerSpec(name="resnet18", kind="training", model="resnet18")
VERDICTS = {
    "duplicates": ("invalid", r"^epoch 2: 8 ids repeated \([\d, .]+\)$"),
    "repeats_ids": ("invalid", r"^epoch 2: 8 ids missing .*; 8 ids repeated"),
    "swaps_labels": ("invalid", r"^epoch 2: \d+ ids with a wrong target"),
    "wrong_pixels": ("invalid", r"^wrong pixels in [2-6] of 6 images"),
    "segfaults": ("failed", r"^killed by SIGSEGV"),
}
ROWS = {
    "drops": ("invalid", r"^epoch 2: 8 ids missing \([\d, .]+\)$"),
    "hangs": ("timeout", r"^no progress for 25 s"),
    "raises": ("failed", r"^ValueError: .* \(while reading epoch 2\)$"),
    "uninstallable": ("failed", r"install of env 'uninstallable' failed: .*absent-on-purpose"),
    "reads_reencoded": ("invalid", r"^ingestion into 'reencoded': .* stored with other bytes"),
}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("faults")
    experiment = {"datasets": ["photos"], "loaders": ["pytorch", *ROWS], "batch_size": [8]}
    config = {
        "plugins": [str(PLUGIN)],
        "stall_s": 25,
        "datasets": {"photos": {"source": str(write_files(folder / "photos", class_files(40)))}},
        "experiments": {
            "faults": experiment | {"repetitions": 1, "references": False, "transform": "decode"}
        },
    }
    study = Study(folder / "work", config)
    own_shm = ["unshare", "--mount", "--map-root-user", "sh", "-c", LISTING_SHM, folder / "left"]
    study.run(prefix=own_shm * (subprocess.run([*own_shm, "true"]).returncode == 0))
    return study


@pytest.mark.parametrize("loader", ROWS)
def test_a_fault_s_row_has_its_status_and_cause_and_no_rate(faulty, loader):
    status, cause = ROWS[loader]
    row = faulty.row(loader=loader)
    assert (row["status"], row["samples_per_s"], row["rank"]) == (status, "", "")
    assert re.search(cause, row["reason"]), row["reason"]
    assert (faulty.folder / row["log"]).exists()
    assert faulty.row("trials", loader=loader)["samples_per_s"] == ""


def test_the_sound_loader_is_still_ranked_and_the_report_gives_the_causes(faulty):
    assert faulty.row(loader="pytorch")["rank"] == "1"
    assert "no progress for 25 s" in faulty.report()
    assert "absent-on-purpose" in faulty.report()


def test_a_message_from_a_library_stays_text_in_the_report(faulty):
    assert "<img src=x" not in faulty.report()
    assert "&lt;img src=x" in faulty.report()


def test_faulty_loaders_leave_nothing_behind(faulty):
    assert faulty.processes() == []
    if not (left := faulty.folder.parent / "left").exists():
        pytest.skip("needs the privilege to make a mount namespace")
    assert left.read_text() == ""


def test_retry_repeats_a_failed_install_and_keeps_what_finished(faulty):
    before = {row["loader"]: row["started"] for row in faulty.table("trials")}
    experiment = faulty.config["experiments"]["faults"] | {"loaders": ["pytorch", "uninstallable"]}
    config = faulty.config | {"experiments": {"faults": experiment}}
    assert "Creating conda environment" in faulty.run("retry", config=config)
    after = {row["loader"]: row["started"] for row in faulty.table("trials")}
    assert after["pytorch"] == before["pytorch"]
    assert after["uninstallable"] > before["uninstallable"]


@pytest.fixture(scope="module")
def runs(faulty):
    with bench(faulty.results, "pytorch", faulty.folder / "forked") as running:
        yield running


@pytest.mark.parametrize("loader", VERDICTS)
def test_each_fault_gets_its_status_and_cause(runs, loader):
    record = runs.trial(runs.task(LOADERS[loader], "photos", transform="train", workers=2))
    assert record.status == VERDICTS[loader][0]
    assert re.search(VERDICTS[loader][1], record.reason), record.reason


@pytest.mark.parametrize(
    ("loader", "status", "cause"),
    [("unshuffled", "invalid", "40 ids repeated"), ("segfaults", "failed", "killed by SIGSEGV")],
)
def test_a_fault_in_a_rank_is_named(runs, loader, status, cause):
    record = runs.trial(runs.task(LOADERS[loader], "photos", ranks=2))
    assert (record.status, cause in record.reason) == (status, True)


def test_a_consumer_s_error_is_ours_and_fails_the_job(runs):
    task = runs.task(LOADERS["pytorch"], "photos", consumer=RESNET)
    with pytest.raises(HarnessError, match=r"(?s)Traceback.*consumers/training.py.*IndexError"):
        runs.trial(replace(task, class_count=1))


def test_a_consumer_that_chokes_on_a_wrong_batch_makes_the_loader_invalid(runs):
    record = runs.trial(runs.task(LOADERS["flat_images"], "photos", consumer=RESNET, cut_off=1))
    assert (record.status, record.reason) == (
        "invalid",
        "epoch 2: an image of shape (1, 96), not (3, 72, 96)",
    )


def test_a_consumer_that_runs_out_of_memory_is_named(runs):
    task = runs.task(LOADERS["pytorch"], "photos", consumer=RESNET)
    record = runs.trial(replace(task, class_count=10**13))
    assert record.status == "failed"
    assert record.reason.startswith("the consumer 'resnet18' ran out of memory")
