"""Kills and shortages: the cause is named, nothing lives on, and the same command carries on."""

import os
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from images import class_files, write_files
from runs import PLUGIN, TABLES, THOROUGH, Study, runs, thorough, wait_for

GATED = """
import pathlib, time
from loaderbench.loaders.tampering import loader_that

def wait_at_the_gate(batches):
    yield next(batches)
    gate = pathlib.Path(__file__).with_name("gate")
    if gate.exists():
        gate.write_text("reached")
    while gate.exists():
        time.sleep(0.1)
    yield from batches

Loader = loader_that(wait_at_the_gate)
"""


def study_of(folder, **settings):
    plugin = {
        "loaders/gated.py": GATED,
        "loaders/gated.yaml": "{env: pytorch, format: files, recipes: {stock: x}}",
        "loaders/tampering.py": (PLUGIN / "loaders/tampering.py").read_text(),
    }
    experiment = {"datasets": ["photos"], "loaders": ["gated"], "batch_size": [8], "repetitions": 1}
    experiment["transform"] = "decode"  # which has no audit, so the gate is reached in a trial
    config = {
        "plugins": [str(write_files(folder / "plugin", plugin))],
        "datasets": {"photos": {"source": str(write_files(folder / "photos", class_files(80)))}},
        "experiments": {"mine": experiment | {"references": False} | settings},
    }
    study = Study(folder / "work", config)
    study.gate = folder / "plugin/loaders/gate"
    return study


def interrupted(study, strike, script=None):
    """What the run says when it is struck while that script runs, or else while a loader does."""
    if not script:
        study.gate.write_text("")
    with study.start() as run:
        if script:
            study.wait_for(script)
        else:
            wait_for(study.gate.read_text)
        strike(run)
        output = run.communicate()[0]
    study.gate.unlink(missing_ok=True)
    assert study.processes() == []
    assert list(study.scratch.glob("lb-*")) == []
    return output


def kill_all(run):
    os.killpg(run.pid, signal.SIGKILL)


def test_a_run_killed_at_every_stage_carries_on(tmp_path):
    study = study_of(tmp_path, storages=["minio"])
    stages = (
        (".prepare_dataset", "run_worker.py", "storage.stage") if THOROUGH else ("storage.stage",)
    )
    for script in (*stages, None):
        assert "the run was killed" in interrupted(study, kill_all, script)
    assert "the run was killed" in interrupted(study, subprocess.Popen.kill)  # Snakemake alone
    assert "on user request" in interrupted(study, lambda run: os.killpg(run.pid, signal.SIGINT))
    assert not list(study.results.glob("trials/**/1.json"))
    interrupted(study, kill_all, "analysis.aggregate")
    (record,) = study.results.glob("trials/**/1.json")
    finished = record.read_bytes()
    if THOROUGH:
        interrupted(study, kill_all, "render_report")
    study.run()
    assert (study.row()["status"], study.row()["samples"]) == ("ok", "80")
    assert record.read_bytes() == finished
    assert study.report().endswith("</html>")


def test_a_lost_minio_or_worker_is_named_and_a_second_run_waits_its_turn(tmp_path):
    study = study_of(tmp_path, storages=["minio"], workers=[1])

    def kill_minio(_run):
        assert "another run is at work" in Study(study.folder, study.config).run(succeeds=False)
        (server,) = [each for each in study.processes() if each.name() == "minio"]
        server.kill()
        for loader in [each for each in study.processes() if runs(each, "run_worker.py")]:
            with suppress(psutil.NoSuchProcess):
                loader.kill()  # as it would fail by itself, after a minute of retries

    assert "MinIO was lost: killed by SIGKILL" in interrupted(study, kill_minio)
    assert not list(study.results.glob("trials/**/1.json"))

    def kill_worker(_run):
        workers = [each for each in study.processes() if runs(each, "run_worker.py")]
        max(workers, key=lambda each: len(each.parents())).kill()

    interrupted(study, kill_worker)
    assert study.row()["status"] == "failed"
    assert "as it does when memory runs out" in study.row()["reason"]


def with_small(folder):
    if subprocess.run(["unshare", "--mount", "--map-root-user", "true"]).returncode:
        pytest.skip("needs the privilege to make a mount namespace")
    mount = 'mkdir -p "$0" && mount -t tmpfs -o size=64k none "$0" && exec "$@"'
    return ["unshare", "--mount", "--map-root-user", "sh", "-c", mount, folder]


def test_a_full_disk_is_no_result_and_a_small_shared_memory_is_named(tmp_path):
    study = study_of(tmp_path)
    for stage in ("datasets", "formats"):
        output = study.run(prefix=with_small(study.results / stage), succeeds=False)
        assert "loaderbench: the disk is full" in output
        assert "Traceback" not in output
    study.run(TABLES, prefix=with_small("/dev/shm"))
    assert study.row()["status"] == "failed"
    assert study.row()["reason"].startswith("/dev/shm is too small")
    study.run("retry")
    assert study.row()["status"] == "ok"
    assert study.processes() == []


@thorough
def test_two_runs_in_different_folders_do_not_collide(tmp_path):
    studies = [study_of(tmp_path / name, storages=["minio"]) for name in "ab"]
    for study in studies:
        study.gate.write_text("")
    with studies[0].start(TABLES) as first, studies[1].start(TABLES) as second:
        wait_for(lambda: all(study.gate.read_text() for study in studies))
        for study, run in zip(studies, (first, second), strict=True):
            study.gate.unlink()  # so that the second is at work while the first cleans up
            assert "Expect roughly 1 min" in run.communicate()[0]
    assert [study.row()["status"] for study in studies] == ["ok", "ok"]
    assert [study.row()["overlapped"] for study in studies] == ["True", "True"]
