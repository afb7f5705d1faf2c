"""Whether speed over a few batches predicts the time of a full run, as Ofeidis et al. claim."""

from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

import numpy as np
from scipy import stats

from loaderbench.analysis.summary import contests
from loaderbench.analysis.verdict.comparison import CONFIDENCE, Estimate
from loaderbench.model.columns import ProbeCheck, RatedLoader
from loaderbench.model.prediction import predict
from loaderbench.model.trials import TrialRecord

FEWEST_CONFIGURATIONS = 8
WINDOW_S = 1.0


class Correlation(NamedTuple):
    rows: list[RatedLoader]
    points: list[ProbeCheck]
    left_out: int
    pearson: Estimate
    spearman: float
    probe_share: float


def add_probe_figures(row: RatedLoader, record: TrialRecord, compiles: bool) -> None:
    """A trial's beginning as the tuner would judge it."""
    epoch = record.later_epochs[0] if compiles else record.epochs[0]
    first, *others = epoch.ranks
    batches = list(zip(first.batch_waits_s, first.batch_sizes, strict=True))
    found = predict(batches, epoch.samples, record.spec, WINDOW_S)
    # With a consumer, waits are not all of the time.
    if found and not (found.is_whole_epoch or others or record.devices):
        row.probe_samples_per_s, row.probe_s = found.samples_per_s, found.probe_s


def probe_against_rest(trials: Sequence[RatedLoader]) -> ProbeCheck | None:
    """The probe is of one process and the time of any others, so that they share no noise."""
    first, *others = trials
    if not (first.probe_samples_per_s and first.probe_s):
        return None
    total_s = fmean(each.total_s for each in others or [first])
    return ProbeCheck(first.probe_samples_per_s, first.probe_s, total_s)


def probe_checks(summary: Sequence[RatedLoader]) -> Iterator[Correlation]:
    for contest in contests(summary):
        points = [row.probe_check for row in contest if row.probe_check]
        if len(points) >= FEWEST_CONFIGURATIONS:
            logs = np.log([(each.probe_samples_per_s, each.total_s) for each in points]).T
            pearson = stats.pearsonr(*logs)
            yield Correlation(
                [row for row in contest if row.probe_check],
                points,
                len(contest) - len(points),
                Estimate(pearson.statistic, *pearson.confidence_interval(CONFIDENCE)),
                stats.spearmanr(*logs).statistic,
                median(each.probe_s / each.total_s for each in points),
            )
