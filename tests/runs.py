"""Runs the workflow as a user does, and reads what it leaves."""

import csv
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
import yaml

ROOT = Path(__file__).parents[1]
PLUGIN = ROOT / "tests" / "plugin"
RELEASED = ROOT / "tests" / "released"
OUR_PACKAGES = f"{ROOT}/scripts:{ROOT}/scripts/runtime"  # as PYTHONPATH
SECOND_RELEASE = RELEASED / "26476fc"
SHARED_DATA = ROOT.parent / "shared" / "data"
THOROUGH = bool(os.environ.get("LOADERBENCH_THOROUGH"))  # conftest.py sets it for --thorough
# These go through every suite. Without --thorough, any other loader has one case of delivery.
DEFAULT_LOADERS = ("pytorch", "ffcv", "webdataset", "deeplake3", "deeplake4", "squirrel")
TABLES = "results/summary.csv"  # as a target, it spares a test the seconds that a report takes
thorough = pytest.mark.skipif(not THOROUGH, reason="runs with --thorough")


def has_its_suites(loader):
    return THOROUGH or loader in DEFAULT_LOADERS


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return result


def runs(process, script):
    """`script` is an entry's name, or part of a stage's."""
    with suppress(psutil.Error):
        return any(script in word for word in process.cmdline())


def copy_of_the_workflow(folder):
    for name in ("config", "envs", "profiles", "rules", "scripts"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("Snakefile", "run", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    return folder


class Study:
    def __init__(self, folder, config, checkout=ROOT):
        self.folder = folder
        self.results = folder / "results"
        self.config = config
        self.checkout = checkout
        self.command = [sys.executable, "-E", checkout / "scripts" / "launch.py"]  # as ./run does
        self.variables = {}
        # Sandboxes put their HOME under TMPDIR, so this marks every process of the run.
        self.scratch = Path("/tmp", f"lb-test-{uuid.uuid4().hex[:8]}")

    def start(self, *arguments, config=None, prefix=()):
        self.folder.mkdir(parents=True, exist_ok=True)
        self.scratch.mkdir(exist_ok=True)
        (self.folder / "study.yaml").write_text(yaml.safe_dump(config or self.config))
        inherited = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return subprocess.Popen(
            [*prefix, *self.command, *arguments, "--configfile", "study.yaml"],
            cwd=self.folder,
            env={**inherited, "TMPDIR": str(self.scratch), **self.variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # As in a terminal. A shell's background job ignores Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def run(self, *arguments, succeeds=True, **options):
        with self.start(*arguments, **options) as process:
            self.output = process.communicate()[0]
        with suppress(OSError):
            self.scratch.rmdir()
        assert (process.returncode == 0) == succeeds, self.output[-6000:]
        return self.output

    def pending(self, config=None):
        """The first output of each job that a run would do."""
        plan = self.run("--dry-run", config=config)
        return set(re.findall(r"^\s+output: results/([^,\n]+)", plan, re.MULTILINE))

    def table(self, name):
        with (self.results / f"{name}.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def row(self, name="summary", **wanted):
        (found,) = [
            row for row in self.table(name) if all(row[k] == str(v) for k, v in wanted.items())
        ]
        return found

    def record(self, **wanted):
        return json.loads((self.folder / self.row("trials", **wanted)["record"]).read_text())

    def report(self):
        return (self.results / "report.html").read_text(encoding="utf-8")

    def wait_for(self, script):
        return wait_for(lambda: [each for each in self.processes() if runs(each, script)])[0]

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if any(str(self.scratch) in value for value in process.environ().values()):
                    found.append(process)
        return found


class Part:
    """A test file's share of a common study: the same study, with only that file's rows."""

    def __init__(self, study, base, config):
        self._study, self.base, self._experiments = study, base, config["experiments"]

    def __getattr__(self, name):
        return getattr(self._study, name)

    def table(self, name):
        return [row for row in self._study.table(name) if row["experiment"] in self._experiments]

    row, record = Study.row, Study.record


@contextmanager
def edited(path):
    original = path.read_bytes()
    path.write_bytes(original + b"\n# edited\n")
    try:
        yield
    finally:
        path.write_bytes(original)
