"""What `watch` costs and finds, beside train-doctor on the same jobs and the newest torch.

Its argument is `cost` or `findings`, and for the first the rounds.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from benchmarks.common import HERE, describe_ratios
from benchmarks.newest import newest_python
from loaderbench import ROOT
from loaderbench.model.locations import SCRIPTS

JOBS = ROOT / "tests/workflow/in_env/watch"
COMPARED = (
    "timed_job.py --sample-s 0.005",
    *("jobs.py healthy_with_workers", "jobs.py healthy_language_model", "jobs.py workers_repeat"),
    *("jobs.py persistent_workers_miss_set_epoch", "jobs.py validation_overlaps_by_content"),
    *("jobs.py cycled", "jobs.py nan", "jobs.py labels_are_masked", "jobs.py masks_are_blended"),
)


def main(folder: Path, part: str = "cost", rounds: str = "3") -> None:
    python = newest_python()
    watch = [sys.executable, "-E", str(SCRIPTS / "launch.py"), "watch", "--"]
    doctor = [str(python.with_name("train-doctor")), "profile", "--echo", "--profiler-steps", "0"]
    if part == "findings":
        for job in COMPARED:
            command = [str(python), str(JOBS / job.split()[0]), *job.split()[1:]]
            ours = _output([*watch, *command], folder).partition("FAULTS")[2].splitlines()[1:2]
            theirs = re.findall(r"\d\. \[(\w+)\]", _output([*doctor, "--", *command], folder))
            print(f"{job}\n  watch:{''.join(ours) or ' no fault'}\n  train-doctor: {theirs}")
        return
    ways = {"alone": [], "watch": watch, "train-doctor": [*doctor, "--steps", "9999", "--"]}
    for arguments in (("0", "images"), ("2", "images"), ("0", "tokens")):
        command = [str(python), str(HERE / "baselines/steady_job.py"), *arguments]
        seconds = [
            {name: _seconds([*way, *command], folder) for name, way in ways.items()}
            for _round in range(int(rounds))
        ]
        for name in list(ways)[1:]:
            ratios = describe_ratios([each[name] / each["alone"] for each in seconds])
            print(f"{arguments[0]} workers, {arguments[1]}, {name}: {ratios}", flush=True)


def _seconds(command: list[str], folder: Path) -> float:
    return float(re.findall(r"seconds ([\d.]+)", _output(command, folder))[0])


def _output(command: list[str], folder: Path) -> str:
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    return done.stdout + done.stderr
