"""Examines each loader of pipelines.py whose name it reads, in a fork, to import torch only once.

It is `check` with short windows, and without the search for remedies.
"""

import os
import re
import sys
import time
from pathlib import Path

import pipelines

from loaderbench.diagnosis.examination import CheckTask
from loaderbench.diagnosis.experiments import function, run
from loaderbench.diagnosis.experiments.driven import DrivenRecorder
from loaderbench.diagnosis.experiments.driver import Driver
from loaderbench.diagnosis.recording.hooks import attach

attach(DrivenRecorder(driver := Driver()))
run.Trials.run = lambda *_arguments: None
by_the_clock = run.TimedEpochs._windows


def in_batches(timed):
    """A clock by which short epochs end within the window, however busy the machine is."""
    return sum(len(each.arrivals) for each in timed.passes) / 50


for name in map(str.strip, sys.stdin):
    is_long = re.search("memory|long|endless", name)
    run.WINDOW, run.WHOLE_EPOCH = (0.04 if "memory" in name else 0.01), (0.003 if is_long else 0.5)
    run.TimedEpochs._windows = by_the_clock if re.search("memory|photos", name) else in_batches
    function.ON_RANKS = 0.005 if is_long else 0.5
    os.environ["LOADERBENCH_WATCH"] = os.path.abspath(f"{name}/journals")
    task = CheckTask(f"{pipelines.__file__}:{name}", Path(name), time.monotonic() + 600, 120, 2)
    if not (pid := os.fork()):
        os.setsid()
        function.examine(task, driver)
        os.killpg(0, 9)
    os.waitpid(pid, 0)
    Path(name, "done").touch()
