"""Whole runs under flags, limits and accidents that an idle machine of one's own does not have."""

import json
import os
import shutil
import subprocess
from datetime import datetime

import pytest

from images import class_files, write_files
from loaderbench.model.locations import cache_folder, conda_folder
from runs import TABLES, Study

CONFINED = """
mount -t tmpfs -o size=16m none /dev/shm && mount -t tmpfs -o ro none "$HOME" &&
ulimit -n 256 && exec "$@"
"""


def study_of(folder, samples, **experiments):
    files = class_files(samples, mixed_sizes=True)
    shared = {"datasets": ["d"], "loaders": ["pytorch"], "repetitions": 1, "references": False}
    config = {
        "datasets": {"d": {"source": str(write_files(folder / "photos", files))}},
        "defaults": shared,
        "experiments": experiments,
    }
    return Study(folder / "work", config)


def test_timed_jobs_take_turns_under_j_and_damaged_data_is_written_again(tmp_path):
    mine = {"loaders": ["webdataset"], "storages": ["local", "minio"], "transform": "eval"}
    study = study_of(tmp_path, 24, mine=mine)
    study.run(TABLES, "-j", "4")
    records = [json.loads(path.read_text()) for path in study.results.glob("trials/**/1.json")]
    first, second = sorted(
        (datetime.fromisoformat(r["started"]).timestamp(), r["took_s"]) for r in records
    )
    assert sum(first) < second[0]

    shard = next(study.results.glob("formats/d/tar/data/*.tar"))
    os.truncate(shard, shard.stat().st_size // 2)
    shutil.rmtree(study.results / "staged/minio/d/tar/data")
    for record in study.results.glob("trials/**/1.json"):
        record.unlink()
    output = study.run()
    assert f"{shard.name} has" in output
    assert "is gone, so that data is written again" in output
    assert [row["status"] for row in study.table("summary")] == ["ok", "ok"]


def test_a_container_s_limits_give_right_rows_or_their_cause(tmp_path, env_programs):
    if subprocess.run(["unshare", "--mount", "--map-root-user", "true"]).returncode:
        pytest.skip("needs the privilege to make a mount namespace")
    env_programs("pytorch")
    ragged = {"transform": "augment", "workers": 4, "batch_size": 64, "recipes": ["stock", "tuned"]}
    # All ragged batches may be in flight at once, and then take 13 MiB of the 16.
    study = study_of(tmp_path, 384, large={"batch_size": 256}, ragged=ragged | {"epochs": 1})
    study.config["stall_s"] = 60  # a DataLoader hangs if the space runs out as a batch is sent
    (home := tmp_path / "home").mkdir()
    (long := study.scratch / ("long" * 20)).mkdir(parents=True)
    study.variables = {"HOME": home, "TMPDIR": long, "LOADERBENCH_CACHE": cache_folder()}
    output = study.run(
        TABLES, prefix=["unshare", "--mount", "--map-root-user", "sh", "-c", CONFINED, "sh"]
    )
    shutil.rmtree(study.scratch)
    assert "batches of 256 from 2 workers need up to" in "".join(output.splitlines()[:8])
    assert study.row(experiment="large")["reason"].startswith("/dev/shm is too small")
    for recipe in ragged["recipes"]:
        assert study.row(experiment="ragged", recipe=recipe)["reason"] == ""


def test_a_user_s_condarc_adds_no_channel(tmp_path, env_programs):
    env_programs("harness")
    (tmp_path / ".condarc").write_text("channels: [theirs]\nchannel_priority: flexible\n")
    command = [conda_folder() / "conda", "config", "--show", "channels", "--json"]
    shown = subprocess.check_output(command, env=os.environ | {"HOME": str(tmp_path)})
    assert json.loads(shown)["channels"] == ["conda-forge"]
