"""How well the delivered ids were shuffled. Each measure is scaled by a uniform shuffle."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean

import numpy as np
from numpy.typing import NDArray

from loaderbench.model.trials import Shuffle

Batches = Sequence[Sequence[int]]  # of all ranks in one epoch, each rank's in their order
Integers = NDArray[np.int64]
FEWEST_SAMPLES = 10


def shuffle_quality(
    epochs: Sequence[Batches], selected: Sequence[int], labels: Sequence[int] | None
) -> Shuffle:
    """Measures the shuffle.

    `selected` are the ids asked for, in stored order, with their `labels`.
    """
    stored = np.asarray(selected)
    places = [[np.searchsorted(stored, batch) for batch in epoch] for epoch in epochs]
    orders = [np.concatenate(batches) for batches in places]
    changes = [_change(*pair) for pair in pairwise(orders)]
    quality = Shuffle(_mean([_nearness(order, len(stored)) for order in orders]), _mean(changes))
    if labels is not None and len(set(labels)) > 1:
        batches = [batch for epoch in places for batch in epoch]
        quality.class_mix = _class_mix(batches, np.asarray(labels))
        # No loader's order depends on the labels, so relabelling shows another stored order.
        quality.class_mix_if_sorted = _class_mix(batches, np.sort(labels))
    return quality


def _mean(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None


def _nearness(places: Integers, count: int) -> float | None:
    """How near successive samples were stored: 1 for neighbours, and 0 as far as by chance.

    Distances are on a log scale, so that a buffer shows by its size and the odd jump does not.
    """
    if min(count, len(places)) < FEWEST_SAMPLES:
        return None
    distances = np.arange(1, count)
    by_chance = np.average(np.log(distances), weights=count - distances)
    return float(1 - np.log(np.abs(np.diff(places)).clip(1)).mean() / by_chance)


def _change(before: Integers, after: Integers) -> float | None:
    """How far the order changed, over the samples that both epochs delivered."""
    _common, in_before, in_after = np.intersect1d(before, after, return_indices=True)
    places_before = np.argsort(np.argsort(in_before))
    nearness = _nearness(places_before[np.argsort(in_after)], len(places_before))
    return None if nearness is None else 1 - nearness


def _class_mix(batches: Sequence[Integers], labels: Integers) -> float:
    """The classes in a batch, divided by those that a uniform draw of its size would hold."""
    others = len(labels) - np.unique(labels, return_counts=True)[1]  # for each class
    absent, expected = np.ones(len(others)), [0.0]  # by the size of the draw
    for drawn in range(max(map(len, batches))):
        absent *= (others - drawn).clip(0) / max(1, len(labels) - drawn)
        expected.append((1 - absent).sum())
    found = sum(len(np.unique(labels[batch])) for batch in batches)
    return float(found / sum(expected[len(batch)] for batch in batches))
