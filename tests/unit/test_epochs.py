from unittest.mock import Mock

import numpy as np
import pytest

from loaderbench.analysis.trial_rows import rate
from loaderbench.loaders.contract import Batch
from loaderbench.process.channel import Verdict
from loaderbench.trial.epochs import run_epochs

BATCH = 10


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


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


def rate_of(epochs):
    return rate([{"samples": len(each.ids), "elapsed_s": each.elapsed_s} for each in epochs])


def test_a_loader_paced_in_bursts_is_reported_at_its_true_rate():
    clock = Clock()
    notes = run_epochs(lambda: Bursts(clock, 80), 3, 800, 4, Mock(), clock)
    assert rate_of(notes.epochs[1:]) == pytest.approx(500, rel=1e-6)
    per_batch = [BATCH / wait for wait in notes.epochs[1].batch_waits_s]
    assert np.mean(per_batch) > 100 * 500  # what averaging would have claimed


def test_the_first_epoch_pays_for_building_the_loader():
    clock = Clock()
    notes = run_epochs(lambda: Bursts(clock, 80), 2, 800, 4, Mock(), clock)
    assert notes.setup_s == 3
    assert rate_of(notes.epochs[:1]) == pytest.approx(800 / (3 + 1.6))
    assert sum(epoch.elapsed_s for epoch in notes.epochs) == pytest.approx(clock.now)


def test_a_reused_buffer_is_copied_before_the_next_batch():
    def overwrite(_index):
        batch = batch_of([0])
        for number in range(5):
            batch.ids[:], batch.images[:] = number, number
            yield batch

    notes = run_epochs(lambda: Mock(epoch=overwrite), 1, 5, 5, Mock())
    assert notes.epochs[0].ids == [0, 1, 2, 3, 4]
    assert [(each, pixels.max()) for each, pixels in notes.kept_images] == [
        (n, n) for n in range(5)
    ]


def test_an_endless_loader_is_cut_off():
    endless = Mock(epoch=lambda _index: iter(lambda: batch_of([0, 1]), None))
    assert len(run_epochs(lambda: endless, 1, 10, 1, Mock()).epochs[0].ids) == 22


@pytest.mark.parametrize(
    "batch", [None, (1, 2), batch_of([0, 1])._replace(ids=[0]), batch_of([]), Batch([0], [1], [0])]
)
def test_a_malformed_batch_is_invalid(batch):
    with pytest.raises(Verdict) as verdict:
        run_epochs(lambda: Mock(epoch=lambda _index: [batch]), 1, 2, 1, Mock())
    assert verdict.value.status == "invalid"
