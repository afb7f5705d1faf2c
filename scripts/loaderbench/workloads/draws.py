"""Tests of the random draws that an audit has read off its markers."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

TWIN_DISTANCE, MOST_TWINS = 0.75, 0.1
KS_BOUND = 2.7  # times the root of the number of draws
TAIL, FEWEST_IN_A_TAIL = 0.05, 2
ENOUGH_FOR_TAILS = 400


def shared_draws(what: str, ids: Sequence[int], draws: Any) -> Iterator[str]:
    are_twins = np.abs(draws[:, None] - draws).max(axis=2) < TWIN_DISTANCE
    np.fill_diagonal(are_twins, False)
    same_id = np.equal.outer(ids, ids)
    if (shared := (are_twins & ~same_id).any(axis=1).sum()) > MOST_TWINS * len(ids):
        yield (
            f"the {what} is not random: {shared} of {len(ids)} samples have the very {what} of "
            "another, as when it is fixed, or batches, workers or epochs share their draws"
        )
    if (kept := (are_twins & same_id).any(axis=1).sum()) > MOST_TWINS * len(ids):
        yield f"random work is reused across epochs: {kept} of {len(ids)} samples keep their {what}"


def unlike(what: str, found: dict[str, Any], wanted: dict[str, Any]) -> Iterator[str]:
    """Names the draws that differ from the wanted ones, by Kolmogorov-Smirnov and by
    their tails.
    """
    for name, values in found.items():
        count, truth = len(values), np.sort(wanted[name])
        shares = np.sort(np.searchsorted(truth, values)) / len(truth)
        fewest = min(np.sum(shares < TAIL), np.sum(shares > 1 - TAIL))
        if count >= ENOUGH_FOR_TAILS and fewest < FEWEST_IN_A_TAIL:
            yield f"the random {what}'s {name} has a narrower range than the transform's"
        if np.abs(shares - (np.arange(count) + 0.5) / count).max() > KS_BOUND / math.sqrt(count):
            yield f"the random {what}'s {name} is not distributed as the transform's"
