import sys
import time
from unittest.mock import Mock

import numpy as np
import pytest

from loaderbench.analysis.training import add_training_figures, timeline
from loaderbench.loaders.contract import Batch
from loaderbench.model.protocol import Verdict
from loaderbench.model.trials import Epoch, Schedule, TrialRecord, rate
from loaderbench.worker.consumers.emulated import Emulated
from loaderbench.worker.stopwatch import Stopwatch
from rows import filled, loader_row

BATCH = 10


class Clock:
    now = 0.0

    def __call__(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def batch_of(ids):
    return Batch(np.array(ids), np.zeros((len(ids), 3, 2, 2), np.uint8), np.zeros(len(ids), int))


class Bursts:
    """500 samples a second, as eight batches at once and then a long wait."""

    def __init__(self, clock, batches):
        self.clock, self.batches = clock, batches
        clock.now += 3

    def epoch(self, _index):
        for number in range(self.batches):
            self.clock.now += 8 * BATCH / 500 - 7e-5 if number % 8 == 0 else 1e-5
            yield batch_of(range(number * BATCH, (number + 1) * BATCH))


def run_epochs(build, epochs, samples, keep, clock=time.perf_counter, max_batches=None, **others):
    schedule = Schedule(epochs, samples, samples, keep, max_batches)
    return Stopwatch(schedule, Mock(), clock=clock, **others).run(build)


def rate_of(epochs):
    return rate([filled(Epoch, samples=len(each.ids), elapsed_s=each.elapsed_s) for each in epochs])


def test_a_loader_paced_in_bursts_is_reported_at_its_true_rate():
    clock = Clock()
    notes = run_epochs(lambda: Bursts(clock, 80), 3, 800, 4, clock)
    assert rate_of(notes.epochs[1:]) == pytest.approx(500, rel=1e-6)
    per_batch = [BATCH / wait for wait in notes.epochs[1].batch_waits_s]
    assert np.mean(per_batch) > 100 * 500  # what averaging would have claimed


def test_the_first_epoch_pays_for_building_the_loader():
    clock = Clock()
    notes = run_epochs(lambda: Bursts(clock, 80), 2, 800, 4, clock)
    assert notes.setup_s == 3
    assert rate_of(notes.epochs[:1]) == pytest.approx(800 / (3 + 1.6))
    assert sum(epoch.elapsed_s for epoch in notes.epochs) == pytest.approx(clock.now)


def test_work_that_is_only_queued_on_a_gpu_is_paid_for(monkeypatch):
    clock = Clock()
    on_gpu = Mock(is_cuda=True, device="cuda:0")
    cuda = Mock(synchronize=lambda _device: clock.sleep(5))
    cuda.current_stream("cuda:0").synchronize = lambda: clock.sleep(1)
    monkeypatch.setitem(sys.modules, "torch", Mock(cuda=cuda))

    def note(_self, _batch, epoch, _watched):
        epoch.batch_sizes.append(1)

    monkeypatch.setattr(Stopwatch, "_take_note", note)
    loader = Mock(epoch=lambda _index: [Batch([0], on_gpu, [0]), Batch([1], [on_gpu], [0])])
    notes = run_epochs(lambda: loader, 1, 2, 1, clock)
    assert (notes.epochs[0].batch_waits_s, notes.epochs[0].elapsed_s) == ([1, 1], 7)
    assert notes.batches_on_gpu


def test_a_reused_buffer_is_copied_before_the_next_batch():
    def overwrite(_index):
        batch = batch_of([0])
        for number in range(5):
            batch.ids[:], batch.samples[:] = number, number
            yield batch

    stopwatch = Stopwatch(Schedule(1, 5, 5, 5), Mock())
    notes = stopwatch.run(lambda: Mock(epoch=overwrite))
    assert notes.epochs[0].ids == notes.kept_ids == [0, 1, 2, 3, 4]
    assert [pixels.max() for pixels in stopwatch.kept] == [0, 1, 2, 3, 4]


def test_an_endless_loader_is_cut_off():
    endless = Mock(epoch=lambda _index: iter(lambda: batch_of([0, 1]), None))
    assert len(run_epochs(lambda: endless, 1, 10, 1).epochs[0].ids) == 22


@pytest.mark.parametrize(
    "batch", [None, (1, 2), batch_of([0, 1])._replace(ids=[0]), batch_of([]), Batch([0], [1], [0])]
)
def test_a_malformed_batch_is_invalid(batch):
    with pytest.raises(Verdict) as verdict:
        run_epochs(lambda: Mock(epoch=lambda _index: [batch]), 1, 2, 1)
    assert verdict.value.status == "invalid"


def test_a_cut_off_ends_each_epoch_after_that_many_batches():
    clock = Clock()
    notes = run_epochs(lambda: Bursts(clock, 80), 2, 800, 1, clock, max_batches=3)
    assert [epoch.batch_sizes for epoch in notes.epochs] == [[BATCH] * 3] * 2


def fed(batch_s, batches=200, start_s=0):
    """The record of an accelerator whose step takes 1 s, fed a batch every `batch_s`."""
    clock = Clock()

    def epoch(_index):
        begun = clock.now + start_s
        for number in range(batches):
            clock.now = max(clock.now, begun + (number + 1) * batch_s)
            yield batch_of(range(BATCH))

    def build():
        clock.now += 3
        return Mock(epoch=epoch)

    consumer = Emulated(1 / BATCH, clock, clock.sleep)
    notes = run_epochs(build, 2, batches * BATCH, 1, clock, consumer=consumer)
    epochs = [filled(Epoch, elapsed_s=e.elapsed_s, counters={}, ranks=[e]) for e in notes.epochs]
    return filled(TrialRecord, setup_s=notes.setup_s, devices=[consumer.device], epochs=epochs)


@pytest.mark.parametrize(
    ("batch_s", "utilisation", "stall_s"), [(2, 200 / 401, 201), (0.5, 200 / 200.5, 0.5)]
)
def test_utilisation_is_time_in_steps_over_all_the_time(batch_s, utilisation, stall_s):
    add_training_figures(figures := loader_row(), fed(batch_s))
    assert figures.accelerator_utilisation == pytest.approx(utilisation)
    assert figures.data_stall_s == pytest.approx(stall_s)


def test_the_timeline_adds_up_to_each_epoch():
    record = fed(2, batches=10, start_s=5)
    first, second = timeline(record)
    phases = {"first batch": 7, "steps": 10, "stalls": 9, "wrap-up": 0}
    assert first == pytest.approx({"set-up": 3, **phases})
    assert second == pytest.approx({"set-up": 0, **phases})
    assert [epoch.elapsed_s for epoch in record.epochs] == pytest.approx([29, 26])


def test_a_late_wake_up_is_not_counted_as_work():
    clock = Clock()
    consumer = Emulated(0.1, clock, lambda seconds: clock.sleep(seconds + 5))
    for _step in range(3):
        consumer.step(batch_of(range(BATCH)), BATCH)
    assert consumer.finish().lengths_s == [1, 1, 1]
