import re
from pathlib import Path

import pytest

from images import class_files, write_files
from runs import PLUGIN, Study, wait_for

VERDICTS = {
    "drops": ("invalid", r"^epoch 2: 8 ids missing \([\d, .]+\)$"),
    "duplicates": ("invalid", r"^epoch 2: 8 ids repeated \([\d, .]+\)$"),
    "repeats_ids": ("invalid", r"^epoch 2: 8 ids missing .*; 8 ids repeated"),
    "swaps_labels": ("invalid", r"^epoch 2: \d+ ids with a wrong target"),
    "wrong_pixels": ("invalid", r"^wrong pixels in [2-5] of 10 images"),
    "hangs": ("timeout", r"^no progress for 25 s"),
    "segfaults": ("failed", r"^killed by SIGSEGV"),
    "raises": ("failed", r"^ValueError: .* \(while reading epoch 2\)$"),
    "uninstallable": ("failed", r"install of env 'uninstallable' failed: .*absent-on-purpose"),
    "reads_reencoded": ("invalid", r"^ingestion into 'reencoded': .* stored with other bytes"),
}


def study_of(folder, loaders, **settings):
    experiment = {"datasets": ["photos"], "loaders": loaders, "batch_size": [8], "repetitions": 1}
    config = {
        "plugins": [str(PLUGIN)],
        "stall_s": 25,
        "defaults": {"references": False},
        "datasets": {"photos": {"source": str(write_files(folder / "photos", class_files(40)))}},
        "experiments": {"faults": experiment | settings},
    }
    return Study(folder / "work", config)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    study = study_of(tmp_path_factory.mktemp("faults"), ["pytorch", *VERDICTS])
    study.shared_memory_before = set(Path("/dev/shm").iterdir())
    study.run()
    return study


@pytest.mark.parametrize("loader", VERDICTS)
def test_each_fault_gets_its_status_and_cause_and_no_rate(faulty, loader):
    status, cause = VERDICTS[loader]
    row = faulty.row(loader=loader)
    assert (row["status"], row["samples_per_s"], row["rank"]) == (status, "", "")
    assert re.search(cause, row["reason"]), row["reason"]
    assert (faulty.folder / row["log"]).exists()
    assert faulty.row("trials", loader=loader)["samples_per_s"] == ""


def test_the_sound_loader_is_still_ranked_and_the_report_gives_the_causes(faulty):
    assert faulty.row(loader="pytorch")["rank"] == "1"
    assert "killed by SIGSEGV" in faulty.report()
    assert "absent-on-purpose" in faulty.report()


def test_a_message_from_a_library_stays_text_in_the_report(faulty):
    assert "<img src=x" not in faulty.report()
    assert "&lt;img src=x" in faulty.report()


def test_faulty_loaders_leave_nothing_behind(faulty):
    assert faulty.processes() == []
    new = set(Path("/dev/shm").iterdir()) - faulty.shared_memory_before
    assert wait_for(lambda: not any(path.exists() for path in new))  # other tests' come and go


def test_retry_repeats_a_failed_install_and_keeps_what_finished(tmp_path):
    study = study_of(tmp_path, ["pytorch", "uninstallable"])
    study.run()
    before = {row["loader"]: row["started"] for row in study.table("trials")}
    assert "Creating conda environment" in study.run("retry")
    after = {row["loader"]: row["started"] for row in study.table("trials")}
    assert after["pytorch"] == before["pytorch"]
    assert after["uninstallable"] > before["uninstallable"]
