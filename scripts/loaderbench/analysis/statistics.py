"""Estimates and ties. A process is the unit, and rates are compared on a log scale."""

import math
from collections.abc import Sequence
from statistics import fmean, variance
from typing import NamedTuple

from scipy.special import stdtrit

CONFIDENCE = 0.95
_WIDEST = 100  # on the log scale, past which exp would overflow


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


def ratio(
    above: Sequence[float], below: Sequence[float], confidence: float = CONFIDENCE
) -> Estimate:
    """Of geometric means, with Welch's interval. One repetition has none: its noise is unknown."""
    (above_mean, above_spread), (below_mean, below_spread) = map(
        _log_mean_and_variance, (above, below)
    )
    centre = above_mean - below_mean
    if above_spread is None or below_spread is None:
        return Estimate(math.exp(centre), None, None)
    half = 0.0
    if spread := above_spread + below_spread:
        freedom = spread**2 / (
            above_spread**2 / (len(above) - 1) + below_spread**2 / (len(below) - 1)
        )
        half = min(_WIDEST, _critical_t(freedom, confidence) * math.sqrt(spread))
    return Estimate(math.exp(centre), math.exp(centre - half), math.exp(centre + half))


def correlation(pearson: float, pairs: int) -> Estimate:
    """With Fisher's interval."""
    centre = math.atanh(max(-0.999999, min(0.999999, pearson)))
    half = _critical_t(math.inf) / math.sqrt(pairs - 3)
    return Estimate(pearson, math.tanh(centre - half), math.tanh(centre + half))


def is_faster(first: Sequence[float], second: Sequence[float]) -> bool:
    """Beyond noise, by Welch's two-sided test."""
    return (ratio(first, second).low or 0) > 1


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


def _critical_t(freedom: float, confidence: float = CONFIDENCE) -> float:
    return float(stdtrit(freedom, (1 + confidence) / 2))
