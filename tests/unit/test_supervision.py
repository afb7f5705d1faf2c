import mmap
import os
import sys
import textwrap

import pytest

from loaderbench.plan.locations import SCRIPTS
from loaderbench.process.channel import Verdict, blame_library
from loaderbench.process.counters import between
from loaderbench.process.host import filesystem_type
from loaderbench.process.sandbox import sandbox
from loaderbench.process.supervise import Limits, supervise
from loaderbench.storage.page_cache import evict, resident_share

THIS_ENV = {"prefix": sys.prefix, "variables": {"PYTHONPATH": str(SCRIPTS)}}
PREAMBLE = """\
import os, time
from loaderbench.process.channel import blame_library, serve
@serve
def work(request, channel):
"""


def supervised(folder, body, timeout_s=60, secrets=()):
    script = folder / "child.py"
    script.write_text(PREAMBLE + textwrap.indent(textwrap.dedent(body), "    "))
    with sandbox(THIS_ENV) as box:
        limits = Limits(timeout_s, stall_s=60)
        return supervise(str(script), {}, box, folder / "log", limits, secrets=secrets), box


def test_a_fault_of_ours_fails_the_job_and_is_no_result(tmp_path):
    with pytest.raises(RuntimeError, match="ZeroDivisionError"):
        supervised(tmp_path, "1 / 0")


def test_a_silent_exit_is_a_failure(tmp_path):
    outcome, _box = supervised(tmp_path, "os._exit(0)")
    assert (outcome.status, outcome.reason) == ("failed", "exited with code 0 before it finished")


def test_progress_does_not_lift_the_time_limit(tmp_path):
    outcome, _box = supervised(tmp_path, "while True: channel.progress(); time.sleep(0.05)", 1)
    assert (outcome.status, outcome.reason) == ("timeout", "not done in 1 s (timeout_s)")


def test_the_cpu_and_memory_of_workers_count(tmp_path):
    body = """
        channel.mark(wait=True)
        if os.fork() == 0:
            block = b"x" * 300_000_000
            while time.process_time() < 1.5: pass
            os._exit(0)
        os.wait()
        channel.mark(wait=True)
    """
    outcome, _box = supervised(tmp_path, body)
    assert 1.4 < between(*outcome.marks)["cpu_s"] < 2.9
    assert outcome.peaks[0] > 300e6 > outcome.marks[1]["rss_bytes"]


def test_the_child_has_a_private_home_and_none_of_the_user_s_variables(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_TOKEN", "x")
    monkeypatch.setenv("OMP_NUM_THREADS", "64")
    body = "print(*map(os.getenv, ['MY_TOKEN', 'OMP_NUM_THREADS', 'HOME']))"
    _outcome, box = supervised(tmp_path, body)
    assert (tmp_path / "log").read_text() == f"None 1 {box.folder}/home\n"
    assert not box.folder.exists()


def test_a_call_home_is_refused_and_recorded(tmp_path):
    body = """
        import urllib.request
        with blame_library("calling"): urllib.request.urlopen("https://127.0.0.1:9/")
    """
    outcome, box = supervised(tmp_path, body)
    assert "403" in outcome.reason
    assert box.proxy.refused_hosts == {"127.0.0.1:9"}


def test_a_secret_reaches_neither_the_reason_nor_the_log(tmp_path):
    body = "with blame_library('x'): raise KeyError('hun' + 'ter2')"
    outcome, _box = supervised(tmp_path, body, secrets=["hunter2"])
    assert outcome.reason == "KeyError: '[secret]' (while x)"
    assert "hunter2" not in (tmp_path / "log").read_text()


def test_eviction_empties_the_page_cache_and_sees_when_it_cannot(tmp_path):
    if filesystem_type(tmp_path) == "tmpfs":
        pytest.skip("files on a tmpfs cannot be evicted")
    (tmp_path / "data").write_bytes(os.urandom(2**20))
    assert resident_share(tmp_path) == 1
    assert evict(tmp_path) == {"resident_share": 0, "cold": True}
    with (tmp_path / "data").open("r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        mapped.read()
        assert not evict(tmp_path)["cold"]


def test_a_workers_error_of_several_lines_is_named_by_its_start():
    wrapped = (
        'Caught in worker 0.\nTraceback:\n  File "a.py", line 1\n    f()\nOSError: no\n{\n  code\n}'
    )
    cause = r"^OSError: no { code } \(while reading\)$"
    with pytest.raises(Verdict, match=cause), blame_library("reading"):
        raise OSError(wrapped)
