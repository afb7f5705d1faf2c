"""Estimates and ties. A process is the unit, and rates are compared on a log scale."""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy.special import stdtrit

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    value: float
    low: float | None
    high: float | None


def estimate(rates: Sequence[float]) -> Estimate:
    """The geometric mean and its t-interval. One repetition has no interval."""
    centre, spread = _log_mean_and_variance(rates)
    if spread is None:
        return Estimate(rates[0], None, None)
    half = _critical_t(len(rates) - 1) * math.sqrt(spread)
    return Estimate(math.exp(centre), math.exp(centre - half), math.exp(centre + half))


def is_faster(first: Sequence[float], second: Sequence[float]) -> bool:
    """Beyond noise, by Welch's two-sided test. Never with one repetition: its noise is unknown."""
    (first_mean, first_spread), (second_mean, second_spread) = map(
        _log_mean_and_variance, (first, second)
    )
    if first_spread is None or second_spread is None:
        return False
    spread = first_spread + second_spread
    if spread == 0:
        return first_mean > second_mean
    freedom = spread**2 / (
        first_spread**2 / (len(first) - 1) + second_spread**2 / (len(second) - 1)
    )
    return first_mean - second_mean > _critical_t(freedom) * math.sqrt(spread)


def ranks(entries: Sequence[Sequence[float]]) -> list[int]:
    """From the fastest down, an entry shares its group's rank until the group's first beats it."""
    order = sorted(range(len(entries)), key=lambda each: -estimate(entries[each]).value)
    result = [0] * len(entries)
    leader = 0
    for place, each in enumerate(order):
        if is_faster(entries[order[leader]], entries[each]):
            leader = place
        result[each] = leader + 1
    return result


def _log_mean_and_variance(rates: Sequence[float]) -> tuple[float, float | None]:
    """The variance is that of the mean."""
    logs = [math.log(rate) for rate in rates]
    return fmean(logs), variance(logs) / len(logs) if len(logs) > 1 else None


def _critical_t(freedom: float) -> float:
    return float(stdtrit(freedom, (1 + CONFIDENCE) / 2))
