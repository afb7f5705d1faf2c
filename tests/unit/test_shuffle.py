import random

import pytest

from loaderbench.analysis.verdict import shuffling
from loaderbench.harness.trial.shuffle import shuffle_quality

COUNT, SHARD, BATCH = 4096, 256, 64
LABELS = [n * 20 // COUNT for n in range(COUNT)]  # stored class by class


def shuffles_weakly(found):
    return shuffling.shuffles_weakly(found.order_dependence, found.epoch_change)


def uniform(rng):
    return rng.sample(range(COUNT), COUNT)


def shard_order(rng):
    starts = rng.sample(range(0, COUNT, SHARD), COUNT // SHARD)
    return [start + n for start in starts for n in range(SHARD)]


def small_buffer(rng):
    held, order = [], []
    for each in shard_order(rng):
        held.append(each)
        if len(held) == 100:
            order.append(held.pop(rng.randrange(100)))
    return order + rng.sample(held, len(held))


def unshuffled(_rng):
    return list(range(COUNT))


def quality(order, labels=LABELS, seed=0):
    rng = random.Random(seed)
    epochs = [order(rng) for _epoch in range(3)]
    # Batches that straddle shards, as they do whenever the batch size does not divide a shard.
    size = BATCH - 4
    batches = [[ids[n : n + size] for n in range(0, len(ids), size)] for ids in epochs]
    return shuffle_quality(batches, range(COUNT), labels)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("measure", "sign"), [("class_mix", 1), ("epoch_change", 1), ("order_dependence", -1)]
)
def test_each_measure_puts_the_four_kinds_of_shuffle_in_order(measure, sign, seed):
    orders = (uniform, small_buffer, shard_order, unshuffled)
    values = [sign * getattr(quality(order, seed=seed), measure) for order in orders]
    assert values[0] > values[1] > values[2] > values[3]


def test_the_scales_end_at_a_uniform_shuffle_and_at_none():
    best = {"order_dependence": 0, "epoch_change": 1, "class_mix": 1, "class_mix_if_sorted": 1}
    assert vars(quality(uniform)) == pytest.approx(best, abs=0.02)
    worst = quality(unshuffled)
    assert (worst.order_dependence, worst.epoch_change) == (1, 0)


def test_a_shuffled_store_hides_no_loader_that_does_not_shuffle():
    found = quality(unshuffled, random.Random(0).sample(LABELS, COUNT))
    assert found.class_mix > 0.95
    assert found.class_mix_if_sorted < 0.1
    assert shuffles_weakly(found)


def test_one_permutation_for_every_epoch_is_flagged_and_a_uniform_shuffle_is_not():
    assert shuffles_weakly(quality(lambda _rng: uniform(random.Random(1))))
    assert not shuffles_weakly(quality(uniform))
