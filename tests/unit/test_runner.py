"""The runner, with a scenario that runs the code it is given; and the watchdog over whole jobs."""

import mmap
import os
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from loaderbench.harness.process.counters import between
from loaderbench.harness.process.host import filesystem_type
from loaderbench.harness.process.importers import keeping_importers
from loaderbench.harness.storage.page_cache import evict, resident_share
from loaderbench.harness.trial.runner import HarnessError, open_runner
from loaderbench.model.environment import Environment
from loaderbench.model.locations import JOB_ENTRY
from loaderbench.model.protocol import TimeLimits, Verdict, order
from loaderbench.model.storages import Keys, PageCache
from loaderbench.worker.channel import blame_library

PLANTED = {"PYTHONPATH": str(Path(__file__).with_name("planted"))}
THIS_ENV = Environment(python=sys.executable, variables=PLANTED)


@pytest.fixture(params=[False, True], ids=["started", "forked"])
def supervised(request, tmp_path):
    def run(*bodies, timeout_s=60, stall_s=60, secrets=()):
        limits = TimeLimits(timeout_s, stall_s)
        with (
            keeping_importers(),
            open_runner(THIS_ENV, limits, Keys({}, secrets), request.param) as runner,
        ):
            run.box = runner.box
            return [runner.run("planted", textwrap.dedent(b), tmp_path / "log") for b in bodies][-1]

    return run


def test_a_fault_of_ours_fails_the_job_with_its_traceback(supervised):
    with pytest.raises(HarnessError, match=r"(?s)Traceback.*ZeroDivisionError"):
        supervised("1 / 0")


def test_a_silent_exit_is_a_failure(supervised):
    outcome = supervised("os._exit(0)")
    assert (outcome.status, outcome.reason) == ("failed", "exited with code 0 before it finished")


def test_progress_does_not_lift_the_time_limit(supervised):
    outcome = supervised("while True: channel.progress(); time.sleep(0.05)", timeout_s=1)
    assert (outcome.status, outcome.reason) == ("timeout", "not done in 1 s (timeout_s)")


def test_a_worker_that_hung_or_crashed_does_not_spoil_the_next(supervised):
    assert supervised("time.sleep(99)", stall_s=1).reason == "no progress for 1 s (stall_s)"
    daemon = "os.fork() or (os.setsid(), time.sleep(99))"
    assert supervised(f"{daemon}; os.abort()", "channel.mark()").status == "ok"


def test_a_killed_importer_ends_its_worker_at_once_and_is_replaced(tmp_path):
    with keeping_importers(), open_runner(THIS_ENV, TimeLimits(60, 60)) as runner:
        bodies = "os.kill(os.getppid(), 9); time.sleep(99)", "channel.mark()"
        outcomes = [runner.run("planted", body, tmp_path / "log") for body in bodies]
    assert [each.status for each in outcomes] == ["failed", "ok"]


def test_the_next_epoch_waits_until_the_counters_are_read(supervised):
    outcome = supervised("""
        channel.mark()
        channel.mark()
        open("/dev/zero", "rb").read(50_000_000)
        channel.mark()
    """)
    first, second = (between(*outcome.marks[n : n + 2])["read_bytes"] for n in range(2))
    assert first < 1000 < 50_000_000 <= second


def test_the_cpu_and_memory_of_workers_count(supervised):
    outcome = supervised("""
        channel.mark()
        if os.fork() == 0:
            block = b"x" * 300_000_000
            while time.process_time() < 1.5: pass
            os._exit(0)
        os.wait()
        channel.mark()
    """)
    assert 1.4 < between(*outcome.marks)["cpu_s"] < 2.9
    assert outcome.peaks[0] > 300e6 > outcome.marks[1]["rss_bytes"]


def test_a_worker_has_a_private_home_and_none_of_the_user_s_variables(
    supervised, tmp_path, monkeypatch
):
    monkeypatch.setenv("MY_TOKEN", "x")
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    supervised("print(*map(os.getenv, ['MY_TOKEN', 'OMP_NUM_THREADS', 'HOME']))")
    assert (tmp_path / "log").read_text() == f"None 1 {supervised.box.folder}/home\n"
    assert not supervised.box.folder.exists()


def test_a_call_home_is_refused_and_recorded(supervised):
    outcome = supervised("""
        import urllib.request
        with blame_library("calling"): urllib.request.urlopen("https://127.0.0.1:9/")
    """)
    assert "403" in outcome.reason
    assert outcome.refused_hosts == ["127.0.0.1:9"]


def test_a_secret_reaches_neither_the_reason_nor_the_log(supervised, tmp_path):
    outcome = supervised(
        "with blame_library('x'): raise KeyError('hun' + 'ter2')", secrets=["hunter2"]
    )
    assert outcome.reason == "KeyError: '[secret]' (while x)"
    assert "hunter2" not in (tmp_path / "log").read_text()


def test_source_and_compiled_modules_from_outside_the_installed_packages_are_noted(
    supervised, tmp_path_factory
):
    folder = tmp_path_factory.mktemp("helpers")
    files = [folder / "pure.py", folder / "compiled.so"]
    files[0].write_text("import json")
    files[1].write_text("a build that went wrong")
    outcome = supervised(f"""
        import sys; sys.path.append({str(folder)!r})
        with blame_library("importing"): import pure, compiled
    """)
    assert {Path(path).name for path in outcome.imported} == {
        "planted.py",
        "pure.py",
        "compiled.so",
    }


def job(stage):
    command = [sys.executable, JOB_ENTRY, order(f"planted.{stage}"), "--limits", '{"stall_s": 5}']
    return subprocess.run(command, env=PLANTED, capture_output=True, text=True, timeout=120)


def test_a_job_that_waits_for_ever_is_ended_and_shows_where():
    done = job("wait_for_a_stuck_child")
    assert done.returncode
    assert "in wait_for_a_stuck_child" in done.stderr
    assert "no progress for 5 s (stall_s)" in done.stderr.splitlines()[-1]


def test_a_job_that_works_slowly_or_through_its_children_is_left_alone():
    with ThreadPoolExecutor() as pool:
        ended = pool.map(job, ["read_slowly", "wait_for_a_busy_child"])
    assert [each.returncode for each in ended] == [0, 0]


def test_a_fork_of_a_job_dies_of_sigterm_even_at_once():
    assert job("terminate_forks").stdout == "{-15}\n"


def test_eviction_empties_the_page_cache_and_sees_when_it_cannot(tmp_path):
    if filesystem_type(tmp_path) == "tmpfs":
        pytest.skip("files on a tmpfs cannot be evicted")
    (tmp_path / "data").write_bytes(os.urandom(2**20))
    assert resident_share(list(tmp_path.iterdir())) == 1
    assert evict(tmp_path) == PageCache(0, cold=True)
    with (tmp_path / "data").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped.read()
        assert not evict(tmp_path).cold


def test_a_workers_error_of_several_lines_is_named_by_its_start():
    wrapped = (
        'Caught in worker 0.\nTraceback:\n  File "a.py", line 1\n    f()\nOSError: no\n{\n  code\n}'
    )
    cause = r"^OSError: no { code } \(while reading\)$"
    with pytest.raises(Verdict, match=cause), blame_library("reading"):
        raise OSError(wrapped)
