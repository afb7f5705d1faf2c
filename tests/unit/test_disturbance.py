"""Disturbed trials: how often they run again, and which then count."""

import pytest

from loaderbench.harness.trial.reruns import SWITCH, least_disturbed
from loaderbench.model.disturbance import counting
from loaderbench.model.records import Host, Status
from loaderbench.model.trials import Conditions, TrialRecord
from loaderbench.system.scratch import RUN_MARK
from rows import filled

FAILS = None


@pytest.fixture(autouse=True)
def _in_a_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv(SWITCH)
    monkeypatch.setenv(RUN_MARK, "first")


def trial(*loads):
    """Other programs' load in the record that counts, and in those that were set aside."""
    records = (
        filled(
            TrialRecord,
            status=Status.FAILED if load is FAILS else Status.OK,
            host=filled(Host, cores=2),
            conditions=Conditions(foreign_cores=1 if load is FAILS else load),
        )
        for load in loads
    )
    kept = least_disturbed(lambda: next(records))
    load = kept.conditions.foreign_cores if kept.status == Status.OK else FAILS
    return load, [each.conditions.foreign_cores for each in kept.set_aside]


def test_a_disturbed_trial_runs_again_and_is_kept_beside_the_clean_one():
    assert trial(0.1, 0) == (0.1, [])
    assert trial(0.51, 0.05, 0) == (0.05, [0.51])


def test_a_rerun_cannot_hide_a_failure():
    assert trial(FAILS, 0) == (FAILS, [])
    assert trial(0.5, FAILS, 0) == (FAILS, [0.5])


def test_a_machine_that_is_always_busy_gets_three_reruns_in_all(monkeypatch):
    assert trial(0.9, 0.7, 0.8, 0) == (0.7, [0.9, 0.8])
    assert [len(trial(*[0.9] * 3)[1]) for _trial in range(4)] == [1, 0, 0, 0]
    monkeypatch.setenv(RUN_MARK, "second")
    assert trial(0.9, 0) == (0, [0.9])


def test_reruns_come_back_after_a_clean_trial():
    for _trial in range(3):
        trial(*[0.9] * 3)
    trial(0)
    assert trial(0.9, 0) == (0, [0.9])


def test_disturbed_trials_give_way_unless_they_are_the_most():
    assert counting([0, 1, 0, 0], bool) == [0, 0, 0]
    assert counting([1, 0], bool) == [0]
    assert counting([1, 0, 1], bool) == [1, 0, 1]
