"""Compares rivals within the rounds that they shared, so that the machine's drift cancels."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import variance
from typing import NamedTuple

import numpy as np
from scipy import special

from loaderbench.model.entries import LEAST_GAIN

CONFIDENCE = 0.95
FEWEST_ROUNDS = 3
OUT_OF_REACH = 1.5  # a lead that counts before there are FEWEST_ROUNDS to test it with
WIDEST = 100  # on the log scale, past which exp would overflow


class Estimate(NamedTuple):
    value: float
    low: float | None
    high: float | None


@cache
def _t_quantile(freedom: float, tail: float) -> float:
    return float(special.stdtrit(freedom, 1 - tail))


def _around(value: float, squared_error: float, freedom: float, tail: float) -> Estimate:
    half = math.exp(min(WIDEST, _t_quantile(freedom, tail) * math.sqrt(squared_error)))
    return Estimate(value, value / half, value * half)


class Comparison:
    """Takes a log rate as its rival's level, plus its round's, plus noise that all share."""

    def __init__(self, rates: Sequence[Mapping[str, float]]) -> None:
        """Fits the model to each rival's rates by round."""
        self._logs = [{name: math.log(rate) for name, rate in each.items()} for each in rates]
        rounds = {name: n for n, name in enumerate(sorted({r for each in rates for r in each}))}
        table = np.array([[each.get(name, np.nan) for name in rounds] for each in self._logs])
        ran, logs = np.isfinite(table).astype(float), np.nan_to_num(table)
        counts, sizes = ran.sum(axis=1), ran.sum(axis=0)
        # Least squares, with the rounds' levels solved for first.
        information = np.diag(counts) - (ran / sizes) @ ran.T
        self._covariance = np.linalg.pinv(information, 1e-9, hermitian=True)
        self._covariance[np.abs(np.diag(information)) < 1e-9] = 0  # of one that always ran alone
        self._linked = np.eye(len(rates)) - self._covariance @ information > 1e-9
        levels = self._covariance @ (logs - ran * logs.sum(axis=0) / sizes).sum(axis=1)
        drifts = (logs - ran * levels[:, None]).sum(axis=0) / sizes
        met = self._linked @ ran > 0  # the rounds of the rivals that each can be compared through
        self.rates: list[float] = np.exp(levels + met @ drifts / met.sum(axis=1)).tolist()
        self._freedom = round(ran.sum() - len(rounds) - np.trace(self._covariance @ information))
        residuals = ran * (logs - levels[:, None] - drifts)
        self._noise = float((residuals**2).sum() / max(1, self._freedom))

    def ratio(self, above: int, below: int, tail: float = (1 - CONFIDENCE) / 2) -> Estimate:
        value = self.rates[above] / self.rates[below]
        error, freedom = (self._paired if self._linked[above, below] else self._unpaired)(
            above, below
        )
        return _around(value, error, freedom, tail) if freedom else Estimate(value, None, None)

    def beats(self, first: int, second: int) -> bool:
        """Whether the first wins.

        The test gets stricter with more rivals and more rounds, since each is a chance of a false
        win.
        """
        lead = self.rates[first] / self.rates[second]
        fewer, more = sorted(len(self._logs[each]) for each in (first, second))
        if lead < LEAST_GAIN or (lead > OUT_OF_REACH and fewer < FEWEST_ROUNDS):
            return lead > OUT_OF_REACH
        chances = 2 * len(self._logs) * more
        return (self.ratio(first, second, (1 - CONFIDENCE) / chances).low or 0) > 1

    def is_linked(self, rival: int) -> bool:
        return bool(self._linked[rival].sum() > 1)

    def level(self, rival: int) -> Estimate:
        """A rival's rate, with an interval that leaves out the shared drift.

        A rival that always ran alone has no interval.
        """
        value = self.rates[rival]
        if self._freedom < 1 or not self.is_linked(rival):
            return Estimate(value, None, None)
        error = self._noise / len(self._logs[rival])
        return _around(value, error, self._freedom, (1 - CONFIDENCE) / 2)

    def places(self) -> list[int]:
        """Ranks the rivals. Each shares its group's place unless the group's fastest beats it."""
        order = sorted(range(len(self.rates)), key=lambda each: -self.rates[each])
        result, leader = [0] * len(order), 0
        for place, each in enumerate(order):
            if self.beats(order[leader], each):
                leader = place
            result[each] = leader + 1
        return result

    def _paired(self, a: int, b: int) -> tuple[float, float]:
        """The squared error and its degrees of freedom. A pair that is noisier keeps its own."""
        known = self._covariance
        error = self._noise * max(0, known[a, a] + known[b, b] - 2 * known[a, b])
        gaps = [log - self._logs[b][k] for k, log in self._logs[a].items() if k in self._logs[b]]
        return max(error, np.var(gaps, ddof=1) / len(gaps) if gaps[2:] else 0), self._freedom

    def _unpaired(self, a: int, b: int) -> tuple[float, float]:
        """The squared error and its degrees of freedom, by Welch's method."""
        sides = [list(self._logs[each].values()) for each in (a, b)]
        if min(map(len, sides)) < 2:
            return 0, 0
        errors = [variance(side) / len(side) + 1e-30 for side in sides]
        spread = sum(e**2 / (len(side) - 1) for e, side in zip(errors, sides, strict=True))
        return sum(errors), max(1, sum(errors) ** 2 / spread)
