"""Diagnoses each loader of pipelines.py in a fork, and pickles what was found.

It is `check` without the start of a Python for each, and without the search for remedies.
"""

import json
import os
import pickle
import re
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pipelines

from loaderbench.commands.check.ranks import judge_ranks
from loaderbench.model.diagnoses import CheckTask, Diagnosis, Share
from loaderbench.model.plain import from_plain
from loaderbench.worker.check import ranks, run


def in_a_fork(scenario, task):
    if not (pid := os.fork()):
        os.setsid()
        scenario.run(task, SimpleNamespace(mark=lambda: None))
        os.killpg(0, 9)
    os.waitpid(pid, 0)


def diagnose(name, folder):
    folder.mkdir()
    task = CheckTask(f"{pipelines.__file__}:{name}", folder, time.monotonic() + 600, 120, 2)
    in_a_fork(run, task)
    found = from_plain(Diagnosis, json.loads((folder / "diagnosis-0.json").read_text()))
    in_a_fork(ranks, task)
    shares = [json.loads((folder / f"rank-{n}.json").read_text()) for n in (0, 1)]
    judge_ranks(found, [from_plain(Share, each) for each in shares], is_distributed=False)
    return found


def in_batches(measurement):
    """A clock by which short epochs end within the window, however busy the machine is."""
    return measurement._batches / 50


def main(folder, names):
    run.Trials.run = lambda *_arguments: None
    run.PROFILE, found, by_the_clock = 0, {}, run.Measurement._spent
    for name in names:
        run.WINDOW = 0.025 if "memory" in name else 0.004
        run.Measurement._spent = by_the_clock if re.search("memory|photos", name) else in_batches
        run.WHOLE_STREAM = 0.005 if re.search("long|endless", name) else 0.5
        ranks.LONGEST = 0.01 if re.search("memory|long|endless", name) else 0.5
        found[name] = diagnose(name, folder / name)
    (folder / "found.pickle").write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
