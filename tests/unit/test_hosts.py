"""What containers, clusters and GPU hosts do otherwise, with their faults planted."""

import errno
import fcntl
import os
import time

import pynvml
import pytest

from images import write_files
from loaderbench.errors import UserError
from loaderbench.harness.process import gpus, overlap, slurm_memory
from loaderbench.harness.process.sandbox import sandbox
from loaderbench.harness.process.shortage import Shortages
from loaderbench.harness.storage import page_cache
from loaderbench.harness.storage.inventory import Inventory, take_inventory
from loaderbench.model.environment import this_environment
from loaderbench.system import limits, locks

VERSIONS = {
    2: (
        "0::/pod/box",
        ["/ {} rw - cgroup2 none rw"],
        {"pod/cpu.max": "350000 100000", "pod/box/cpu.max": "max 100000", "pod/memory.max": "9000"},
    ),
    1: (
        "3:cpu,cpuacct:/docker/box\n2:memory:/docker/box",
        [
            "/docker/box {}/c rw - cgroup x rw,cpu,cpuacct",
            "/docker/box {}/m rw - cgroup x rw,memory",
        ],
        {"c/cpu.cfs_quota_us": "350000", "c/cpu.cfs_period_us": "100000"}
        | {"m/memory.limit_in_bytes": "9000"},
    ),
}


@pytest.mark.parametrize("version", VERSIONS)
def test_a_cgroup_s_limits_count_and_not_the_host_s(tmp_path, monkeypatch, version):
    own, mounts, files = VERSIONS[version]
    mountinfo = "".join(f"1 2 0:3 {each.format(tmp_path)}\n" for each in mounts)
    monkeypatch.setattr(
        limits, "PROC", write_files(tmp_path, {"cgroup": own, "mountinfo": mountinfo})
    )
    monkeypatch.setattr(os, "sched_getaffinity", lambda _pid: range(96))
    assert limits.usable_cores() == 96
    write_files(tmp_path, files)
    assert (limits.usable_cores(), limits.usable_memory()) == (4, 9000)


@pytest.mark.parametrize("kind", ["nfs4", "lustre", "gpfs", "zfs"])
def test_a_start_is_not_called_cold_where_the_cache_cannot_be_seen(tmp_path, monkeypatch, kind):
    monkeypatch.setattr(page_cache, "filesystem_type", lambda _folder: kind)
    assert page_cache.evict(write_files(tmp_path, {"a": "x"})) is None


def test_a_filesystem_without_locks_gets_a_warning(tmp_path, monkeypatch, capsys):
    def refuse(*_arguments):
        raise OSError(errno.ENOSYS, "Function not implemented")

    monkeypatch.setattr(fcntl, "flock", refuse)
    with locks.building(tmp_path / "lock"):
        assert "has no locks" in capsys.readouterr().err


def test_only_a_job_on_this_host_or_of_this_run_overlaps(tmp_path, monkeypatch):
    monkeypatch.setenv("LOADERBENCH_CACHE", str(tmp_path))
    monkeypatch.setenv("LOADERBENCH_RUN", "ours")
    started = time.time()
    with overlap.marked_as_timed():
        write_files(tmp_path / "timed", {"far theirs 1 inf": "", f"far ours 2 {started - 1}": ""})
        assert not overlap.has_overlapped(started)
        write_files(tmp_path / "timed", {f"far ours 3 {started + 0.001}": ""})
        assert overlap.has_overlapped(started)


def test_a_record_outlives_slurm_s_verdict_on_memory(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_JOB_ID", "1")
    monkeypatch.setattr(slurm_memory, "oom_kills", iter([0, 1]).__next__)
    record = tmp_path / "1.json"
    slurm_memory.run_keeping_its_record(lambda: record.write_text("failed"), "order", [record])
    record.unlink()  # as Snakemake does
    slurm_memory.run_keeping_its_record(pytest.fail, "order", [record])
    assert (record.read_text(), list(tmp_path.iterdir())) == ("failed", [record])


def test_one_gpu_that_may_not_be_opened_hides_no_other(monkeypatch):
    def handle(number):
        if number == 0:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NO_PERMISSION)
        return number

    planted = {"Init": lambda: 0, "DeviceGetCount": lambda: 3, "DeviceGetHandleByIndex": handle}
    for name, function in (planted | {"DeviceGetName": str, "DeviceGetUUID": str}).items():
        monkeypatch.setattr(pynvml, f"nvml{name}", function)
    assert gpus._handles.__wrapped__() == [1, 2]


def test_of_the_library_path_only_the_driver_s_folder_reaches_a_sealed_env(tmp_path, monkeypatch):
    write_files(tmp_path, {"nvidia/libcuda.so.1": "", "other/libjpeg.so": ""})
    monkeypatch.setenv("LD_LIBRARY_PATH", f"{tmp_path}/other:{tmp_path}/nvidia")
    env = this_environment()
    env.isolation, env.variables = "sealed", {}
    with sandbox(env) as box:
        assert box.variables["LD_LIBRARY_PATH"] == f"{tmp_path}/nvidia"


@pytest.mark.parametrize(
    ("reason", "log", "words"),
    [
        (
            "killed by SIGABRT",
            "  what():  cv::Exception: empty\nFatal Python error: Aborted",
            "empty",
        ),
        ("no progress for 300 s", "OSError: AF_UNIX path too long\n", "AF_UNIX path too long"),
        (
            "RuntimeError: unable to allocate shared memory(shm) for file: Success (0)",
            "",
            "--shm-size",
        ),
    ],
)
def test_a_reason_carries_the_cause_that_its_log_holds(tmp_path, reason, log, words):
    assert words in Shortages(tmp_path).explain(reason, log)


def test_a_change_of_the_same_size_is_found_by_reading_and_is_not_forgotten(tmp_path):
    take_inventory(folder := write_files(tmp_path / "data", {"a": "right"}), tmp_path / "x.json")
    write_files(folder, {"a": "wrong"})
    inventory = Inventory(tmp_path / "x.json", str(folder))
    inventory.confirm()
    for read_all in (True, False):
        with pytest.raises(UserError, match="data/a has changed"):
            inventory.confirm(read_all)
