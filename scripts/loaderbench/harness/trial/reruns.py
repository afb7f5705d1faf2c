"""Runs a disturbed trial again, unless the machine is always busy.

It runs again up to twice. After four disturbed trials in a row, none does until one is clean. If at
least half of a row's trials are clean, only those count.
"""

import os
from collections.abc import Callable
from contextlib import suppress

from loaderbench.model.paths import RESULTS
from loaderbench.model.trials import TrialRecord
from loaderbench.system.files import write_text
from loaderbench.system.scratch import run_name

MOST_RERUNS = 2  # of one trial
MOST_IN_A_ROW = 4  # disturbed trials, after which none is run again until one is clean
SWITCH = "LOADERBENCH_RERUNS"
# Trials are jobs of their own, so the count lies in a file.
_IN_A_ROW = RESULTS / "logs" / "disturbed-in-a-row.txt"


def least_disturbed(measure: Callable[[], TrialRecord]) -> TrialRecord:
    """The record that counts, with any others in its `set_aside`. A failure always counts."""
    attempts = [measure()]
    while _calls_for_a_rerun(attempts[-1]) and len(attempts) <= MOST_RERUNS:
        print("Other programs disturbed this trial, so it runs again.", flush=True)
        attempts.append(measure())
    kept = min(attempts, key=lambda each: (each.is_disturbed, each.conditions.foreign_cores))
    kept.set_aside = [each for each in attempts if each is not kept]
    return kept


def _calls_for_a_rerun(record: TrialRecord) -> bool:
    if os.environ.get(SWITCH) == "0":
        return False
    before = 0
    with suppress(OSError, ValueError):  # no trial of this run has left a count
        before = int(_IN_A_ROW.read_text().removeprefix(f"{run_name()}: "))
    in_a_row = before + 1 if record.is_disturbed else 0
    if in_a_row != before:
        write_text(_IN_A_ROW, f"{run_name()}: {in_a_row}")
    return 0 < in_a_row <= MOST_IN_A_ROW
