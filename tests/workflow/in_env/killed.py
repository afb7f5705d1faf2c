"""Kills a supervised loader within its second epoch. Runs in the harness env."""

import json
import sys
import time
from pathlib import Path

from loaderbench.process.supervise import Outcome
from loaderbench.records import Status
from loaderbench.trial.node import run_node

marks = []


def note_mark():
    marks.append(time.monotonic())
    return {}


def interruption():
    if len(marks) > 1 and time.monotonic() - marks[1] > 0.3:
        return Outcome(Status.TIMEOUT, "killed")
    return None


order = Path(sys.argv[1])
print(
    run_node(json.loads(order.read_text()), order.with_name("log"), note_mark, interruption)[
        "reason"
    ]
)
