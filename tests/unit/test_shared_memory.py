"""Clean-up removes from /dev/shm only what our own processes are known to have used."""

import mmap
import os
import subprocess
import sys
import uuid

import psutil
import pytest

from loaderbench.system.linux import SHARED_MEMORY
from loaderbench.system.shared_memory import Ledger, sweep

MAPS_A_FILE = """
import mmap, sys
file = open(sys.argv[1], "r+b")
if "torch_" not in file.name:  # torch may be killed between opening a file and mapping it
    kept = mmap.mmap(file.fileno(), 0)
print(flush=True)
input()
"""


@pytest.fixture
def new_file():
    made = []

    def make(start):
        made.append(path := SHARED_MEMORY / f"{start}{uuid.uuid4().hex[:8]}")
        path.write_bytes(bytes(32))
        return path

    yield make
    for path in made:
        path.unlink(missing_ok=True)


def sweep_after_a_killed_worker(ledger, path, mapped, meanwhile=lambda _pid: None):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", MAPS_A_FILE, mapped], **pipes) as worker:
        worker.stdout.readline()
        meanwhile(worker.pid)
        ledger.note([psutil.Process(worker.pid)])
        worker.kill()
    sweep(path)


@pytest.mark.parametrize("kind", ["sem.mp-", "torch_1_"])
def test_only_the_new_file_that_our_worker_held_is_removed(tmp_path, new_file, kind):
    ledger = Ledger(path := tmp_path / "ledger", {})
    ours, theirs = new_file(kind), [new_file("sem.mp-")]
    # A process in another PID namespace may have our worker's id, and is hidden from us.
    sweep_after_a_killed_worker(
        ledger, path, ours, lambda pid: theirs.append(new_file(f"torch_{pid}_"))
    )
    assert [each.exists() for each in (ours, *theirs)] == [False, True, True]


def test_a_mapped_file_stays_if_it_was_there_before_or_has_an_unknown_name(tmp_path, new_file):
    earlier = new_file("sem.mp-")
    ledger = Ledger(path := tmp_path / "ledger", {})
    for mapped in (earlier, new_file("the-users-cache-")):
        sweep_after_a_killed_worker(ledger, path, mapped)
        assert mapped.exists()


def test_a_file_that_another_program_still_maps_stays(tmp_path, new_file):
    ledger = Ledger(path := tmp_path / "ledger", {"LOADERBENCH_SHARED_MEMORY": "[0-9]{6}_"})
    with (shared := new_file("999999_")).open("r+b") as file, mmap.mmap(file.fileno(), 0):
        sweep_after_a_killed_worker(ledger, path, shared)
        assert shared.exists()


def test_openmp_s_registration_goes_with_its_process(tmp_path, new_file):
    ledger, names = Ledger(path := tmp_path / "ledger", {}), []

    def register(pid):
        names.append(SHARED_MEMORY / f"__KMP_REGISTERED_LIB_{pid}_{os.getuid()}")
        names[0].touch()

    sweep_after_a_killed_worker(ledger, path, new_file("other-"), register)
    assert not names[0].exists()
