"""Estimates from rates that share no rounds, on a log scale."""

import math
import warnings
from collections.abc import Sequence
from statistics import geometric_mean
from typing import Any

import numpy as np
from scipy import stats

from loaderbench.analysis.verdict.comparison import CONFIDENCE, WIDEST, Estimate

warnings.filterwarnings("ignore", "Precision loss occurred")  # scipy's, about rates that agree


def estimate(rates: Sequence[float]) -> Estimate:
    """The geometric mean and its t-interval. One repetition has no interval."""
    if len(rates) == 1:
        return Estimate(rates[0], None, None)
    return _with_interval(geometric_mean(rates), stats.ttest_1samp(np.log(rates), 0), CONFIDENCE)


def ratio(
    above: Sequence[float], below: Sequence[float], confidence: float = CONFIDENCE
) -> Estimate:
    """The ratio of geometric means, with Welch's interval. A single repetition has no interval."""
    value = geometric_mean(above) / geometric_mean(below)
    if min(len(above), len(below)) == 1:
        return Estimate(value, None, None)
    test = stats.ttest_ind(np.log(above), np.log(below), equal_var=False)
    return _with_interval(value, test, confidence)


def _with_interval(value: float, test: Any, confidence: float) -> Estimate:
    low, high = test.confidence_interval(confidence)
    half = min(WIDEST, np.nan_to_num(high - low) / 2)  # rates that agree give no number
    return Estimate(value, value / math.exp(half), value * math.exp(half))
