"""Whether speed over a few batches predicts the time of a full run, as Ofeidis et al. claim."""

from collections.abc import Sequence
from statistics import fmean, median

import numpy as np
import pandas as pd

from loaderbench.analysis.summary import contests
from loaderbench.records import Record

FEWEST_CONFIGURATIONS = 8


def probe_against_rest(trials: Sequence[Record]) -> Record | None:
    """The probe is of one process and the time of any others, so that they share no noise."""
    first, *others = trials
    if first.get("probe_samples_per_s") is None:
        return None
    probed = {name: first[name] for name in ("probe_samples_per_s", "probe_s")}
    return {**probed, "total_s": fmean(each["total_s"] for each in others or [first])}


def probe_checks(summary: Sequence[Record]) -> list[Record]:
    checks = []
    for contest in contests(summary):
        rows = [row for row in contest if row["probe_check"]]
        if len(rows) >= FEWEST_CONFIGURATIONS:
            points = pd.DataFrame(row["probe_check"] for row in rows)
            logs = np.log(points[["probe_samples_per_s", "total_s"]])
            checks.append(
                {
                    "rows": rows,
                    "left_out": len(contest) - len(rows),
                    **{m: float(logs.corr(m).iloc[0, 1]) for m in ("pearson", "spearman")},
                    "probe_share": median(points["probe_s"] / points["total_s"]),
                }
            )
    return checks
