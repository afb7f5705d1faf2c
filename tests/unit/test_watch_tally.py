"""What `watch` counts and concludes, from events with a clock of their own."""

import sys
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.diagnosis import advice
from loaderbench.diagnosis.events import (
    SHORTCUTS,
    BatchNotes,
    DatasetFacts,
    Delivery,
    Place,
    Sampling,
    Site,
    Start,
)
from loaderbench.diagnosis.evidence import memory as memory_growth
from loaderbench.diagnosis.evidence.loaders import job_of
from loaderbench.diagnosis.evidence.tally import MOST_KEPT_EPOCHS, MOST_OPEN_EPOCHS, JobTally
from loaderbench.diagnosis.evidence.timeline import BINS, IN_USE, Timeline


class Job:
    def __init__(self):
        self.tally, self.now, self.epochs = JobTally(0), 0.0, {}

    def epoch(
        self, line="train.py:1", rank=0, batches=10, wait_s=0.0, start_s=0.0, step_s=1.0, **others
    ):
        number = self.epochs[line, rank] = self.epochs.get((line, rank), -1) + 1
        epoch, within = hash((line, number)), others.pop("within", lambda: None)
        facts = Sampling(), DatasetFacts(), number, 0, {}, False
        self.tally.add(
            str(rank), Start(epoch, Site((line,)), self.now, rank, 2, 2, False, 4, *facts)
        )
        for batch in range(batches):
            self.now += (waited_s := wait_s if batch else start_s)
            notes, trains = BatchNotes(0, 0, 4, fetch_s=3, cpu_s=3), "train" in line
            signs = trains and batch > 0, not trains, batches
            self.tally.add(
                str(rank), Delivery(epoch, self.now, waited_s, 0, *signs, notes, **others)
            )
            self.now += step_s
            if batch == 3:
                within()

    def row(self):
        return job_of(self.tally).loaders[0].rows()[0]

    def waiting(self):
        return advice.waiting_by_rank(job_of(self.tally).loaders)


def test_starts_are_apart_and_validation_in_mid_epoch_is_no_step():
    (job := Job()).epoch(wait_s=1, start_s=6, within=lambda: job.epoch("val.py:2", batches=50))
    row = job.row()
    assert (row.samples, row.start_share) == (40, pytest.approx(6 / 26, abs=0.01))
    assert row.wait_share == pytest.approx(15 / 26, abs=0.01)


def test_a_first_start_is_no_reason_for_advice_and_later_ones_are():
    (job := Job()).epoch(start_s=10)
    assert job.waiting()[0].share == 0
    job.epoch(start_s=10)
    assert "persistent_workers=True" in advice.best_change(job.waiting()[0], 8, 4).text


def test_the_slowest_rank_is_the_one_that_waits_and_gets_the_workers_that_it_needs():
    (job := Job()).epoch(rank=0, step_s=2, batches=100)
    job.epoch(rank=1, wait_s=1, batches=100)
    slowest = job.waiting()[0]
    assert (slowest.rank, slowest.ceiling(4)) == (1, pytest.approx(2, abs=0.02))
    assert "num_workers=4" in advice.best_change(slowest, 8, 6).text
    assert "num_workers" not in advice.best_change(slowest, 2, 0).text


def test_a_job_whose_time_is_in_our_own_shortcuts_is_sent_to_the_study():
    (job := Job()).epoch(wait_s=1, batches=100)
    (waiting,) = job.waiting()
    waiting.tally.seconds_by_place.update({Place("a.py:3", SHORTCUTS): 9, Place("a.py:4", ""): 1})
    change = advice.best_change(waiting, 1, 0)
    assert (change.verb, "already sped up" in change.text) == ("", True)


def test_a_wait_during_which_the_gpu_is_busy_loses_nothing():
    (job := Job()).epoch(wait_s=1, device_s=(1, 0))
    assert (job.row().wait_share > 0.3, job.row().gpu_idle_share) == (True, 0)
    assert (job.waiting()[0].share, job.row().step_s) == (0, 2)


def test_the_gpu_s_idle_time_is_read_only_from_events_that_have_passed(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace())
    from loaderbench.diagnosis.recording.device_clock import DeviceClock

    def event(reached_ms):
        def elapsed_time(later):
            assert later.query(), "this would synchronise"
            return later.reached_ms - reached_ms

        return SimpleNamespace(
            reached_ms=reached_ms, query=lambda: reached_ms <= now_ms, elapsed_time=elapsed_time
        )

    clock, now_ms = DeviceClock(), 10
    clock.mark = lambda: event(30)  # the device is busy until then
    assert clock.settle(event(30), 0.01) == (0, 0)
    clock.mark, now_ms = lambda: event(50), 50
    assert clock.settle(event(45), 0.02) == pytest.approx((0.03, 0.005))


def test_memory_levels_off_over_many_epochs():
    job = Job()
    for _epoch in range(3000):
        job.epoch(batches=3)
    (tally,) = job_of(job.tally).loaders[0].ranks
    assert len(tally.kept) <= MOST_KEPT_EPOCHS
    assert len(job.tally._processes["0"].positions) <= MOST_OPEN_EPOCHS
    assert (tally.samples, len(tally.timeline.bins)) == (36_000, BINS)


@given(st.lists(st.floats(0, 500), max_size=30))
def test_a_timeline_loses_no_time_as_it_widens(lengths):
    timeline, now = Timeline(0), 0
    for seconds in lengths:
        timeline.add(IN_USE, now := now + seconds, seconds)
    assert sum(each[IN_USE] for each in timeline.bins) == pytest.approx(now, abs=1e-6)


@pytest.mark.parametrize(
    ("megabytes", "grows"),
    [
        (lambda n: 3 * n, True),
        (lambda n: 3 * min(n, 70), False),
        (lambda n: 300 - 300 * 0.97**n, False),
    ],
)
def test_memory_that_levels_off_is_no_leak(monkeypatch, megabytes, grows):
    memory = memory_growth.MemoryGrowth()
    monkeypatch.setattr(memory_growth, "INTERVAL_S", 0)
    for number in range(100):
        monkeypatch.setattr(
            memory_growth, "_bytes_of", lambda *_, n=number: 1e6 * (1 + megabytes(n))
        )
        monkeypatch.setattr(memory_growth, "time", SimpleNamespace(monotonic=lambda n=number: n))
        memory.read([1], number, 1)
    assert bool(memory.growing(24e6)) == grows
