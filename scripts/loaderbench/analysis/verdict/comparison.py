"""Compares rivals within the rounds that they shared, so that the machine's drift cancels."""

import math
from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.sparse.csgraph import connected_components

from loaderbench.model.entries import LEAST_GAIN

CONFIDENCE = 0.95
FEWEST_ROUNDS = 3
MARGIN = 1.1  # rivals are tied once their ratio's interval lies within this
OUT_OF_REACH = 1.5  # a lead that counts after a single round
WIDEST = 100  # on the log scale, past which exp would overflow

AHEAD, BEHIND, TIED, NOT_SETTLED = "ahead", "behind", "tied", "not settled"


class Estimate(NamedTuple):
    value: float
    low: float | None
    high: float | None


class Lead(NamedTuple):
    """How one rival stands against another."""

    outcome: str
    ratio: Estimate
    by_round: list[float]  # the ratios in the rounds that both ran


@cache
def _t_quantile(freedom: float, tail: float) -> float:
    return float(special.stdtrit(freedom, 1 - tail))


def _around(value: float, squared_error: float, freedom: float, tail: float) -> Estimate:
    half = math.exp(min(WIDEST, _t_quantile(freedom, tail) * math.sqrt(squared_error)))
    return Estimate(value, value / half, value * half)


def _squared_error(values: Sequence[float]) -> float:
    """The squared standard error of their mean."""
    mean = fmean(values)
    return fmean([(each - mean) ** 2 for each in values]) / (len(values) - 1)


class Comparison:
    """Takes a log rate as its rival's level, plus its round's, plus noise that all share."""

    def __init__(self, rates: Sequence[Mapping[str, float]]) -> None:
        """Fits the model to each rival's rates by round."""
        self._logs = [{name: math.log(rate) for name, rate in each.items()} for each in rates]
        rounds = sorted({name for each in rates for name in each})
        table = np.array([[each.get(name, np.nan) for name in rounds] for each in self._logs])
        ran, logs = np.isfinite(table).astype(float), np.nan_to_num(table)
        # Least squares. Rounds are few and rivals may be thousands, so it solves for the rounds.
        self._shares = ran / ran.sum(axis=1, keepdims=True)
        information = np.diag(ran.sum(axis=0)) - ran.T @ self._shares
        self._covariance = np.linalg.pinv(information.round(12), 1e-9, hermitian=True)
        means = (self._shares * logs).sum(axis=1)
        drifts = self._covariance @ (ran * (logs - means[:, None])).sum(axis=0)
        levels = means - self._shares @ drifts
        self.rates: list[float] = np.exp(levels).tolist()
        # Rivals of one group can be compared through the rounds that they shared.
        groups, group_of_round = connected_components(ran.T @ ran, directed=False)
        self._group = group_of_round[ran.argmax(axis=1)]
        self._group_sizes = np.bincount(self._group)
        self._freedom = round(ran.sum() - len(rates) - len(rounds) + groups)
        residuals = ran * (logs - levels[:, None] - drifts)
        self._noise = float((residuals**2).sum() / max(1, self._freedom))

    def ratio(self, above: int, below: int, tail: float = (1 - CONFIDENCE) / 2) -> Estimate:
        value = self.rates[above] / self.rates[below]
        is_paired = self._group[above] == self._group[below]
        error, freedom = (self._paired if is_paired else self._unpaired)(above, below)
        return _around(value, error, freedom, tail) if freedom else Estimate(value, None, None)

    def lead(self, first: int, second: int) -> Lead:
        ratio = self.ratio(first, second)
        if self.beats(first, second):
            outcome = AHEAD
        elif self.beats(second, first):
            outcome = BEHIND
        elif ratio.low and ratio.high and max(ratio.high, 1 / ratio.low) <= MARGIN:
            outcome = TIED
        else:
            outcome = NOT_SETTLED
        return Lead(outcome, ratio, list(map(math.exp, self._gaps(first, second))))

    def beats(self, first: int, second: int) -> bool:
        """Whether the first is ahead: by a t-test, or since it led widely in every round."""
        if (lead := self.rates[first] / self.rates[second]) < LEAST_GAIN:
            return False
        ours, theirs = self._logs[first].values(), self._logs[second].values()
        gaps = self._gaps(first, second)
        least = min(gaps, default=min(ours) - max(theirs))
        rounds = len(gaps) or min(len(ours), len(theirs))
        if min(least, math.log(lead)) > math.log(OUT_OF_REACH) / math.sqrt(rounds):
            return True
        if (self.ratio(first, second, self._tail(max(len(ours), len(theirs)))).low or 0) > 1:
            return True
        # A still wider lead in a later round adds to the spread, but takes nothing from the proof.
        return any(
            min(gaps[done:]) >= min(gaps[:done]) and self._prove_a_lead(gaps[:done])
            for done in range(2, len(gaps))
        )

    def _tail(self, rounds: int) -> float:
        """The test's level. Each rival and each look after a round is a chance of a false win."""
        return (1 - CONFIDENCE) / (2 * len(self._logs) * rounds)

    def _prove_a_lead(self, gaps: Sequence[float]) -> bool:
        quantile = _t_quantile(len(gaps) - 1, self._tail(len(gaps)))
        return fmean(gaps) > quantile * math.sqrt(_squared_error(gaps))

    def is_linked(self, rival: int) -> bool:
        return bool(self._group_sizes[self._group[rival]] > 1)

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

    def _gaps(self, a: int, b: int) -> list[float]:
        return [log - self._logs[b][k] for k, log in self._logs[a].items() if k in self._logs[b]]

    def _paired(self, a: int, b: int) -> tuple[float, float]:
        """The squared error and its degrees of freedom. A pair that is noisier keeps its own."""
        apart, gaps = self._shares[a] - self._shares[b], self._gaps(a, b)
        weight = 1 / len(self._logs[a]) + 1 / len(self._logs[b]) + apart @ self._covariance @ apart
        return max(self._noise * weight, _squared_error(gaps) if gaps[2:] else 0), self._freedom

    def _unpaired(self, a: int, b: int) -> tuple[float, float]:
        """The squared error and its degrees of freedom, by Welch's method."""
        sides = [list(self._logs[each].values()) for each in (a, b)]
        if min(map(len, sides)) < 2:
            return 0, 0
        errors = [_squared_error(side) + 1e-30 for side in sides]
        spread = sum(e**2 / (len(side) - 1) for e, side in zip(errors, sides, strict=True))
        return sum(errors), max(1, sum(errors) ** 2 / spread)


def lead_of_change(ratios: Sequence[float]) -> Lead:
    """Judges a change to a user's loader by its ratio in each round.

    Nothing else is known of their machine, so a single round settles nothing.
    """
    rates = {str(number): ratio for number, ratio in enumerate(ratios)}
    lead = Comparison([rates, dict.fromkeys(rates, 1.0)]).lead(0, 1)
    return lead if ratios[1:] else lead._replace(outcome=NOT_SETTLED)
