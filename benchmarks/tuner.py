"""The tuner against a grid of 48. Target: within 5% of its best, for a tenth of its time.

The grid's best is partly luck, so the two choices then meet again in fresh, alternating trials.
"""

import os
import time
from pathlib import Path

from benchmarks.common import (
    default_loaders,
    describe_ratios,
    repeated,
    run_workflow,
    summary_of,
    tables_of,
)
from loaderbench.analysis.probe_check import probe_checks
from loaderbench.analysis.summary import contests
from loaderbench.analysis.wording import settings_label
from loaderbench.model.plain import Document
from loaderbench.plan.catalogue import Catalogue

REMATCHES = 6
_SETTINGS = ("loader", "recipe", "batch_size", "workers")


def main(
    folder: Path, images: str, samples: str = "2000", repetitions: str = "1", budget_s: str = "45"
) -> None:
    cores = len(os.sched_getaffinity(0))
    space = {
        "recipes": ["tuned", "stock"],
        "batch_size": [64, 16],
        "workers": [cores, max(1, cores // 2)],
    }
    base = repeated(images, int(samples), folder) | {
        "defaults": {"datasets": ["real"], "repetitions": repetitions, "references": False}
    }

    def timed(experiments: Document, *targets: str) -> float:
        started = time.perf_counter()
        run_workflow(folder, base | {"experiments": experiments}, *targets)
        return time.perf_counter() - started

    formats = {Catalogue().loaders[name].facts.format for name in default_loaders()}
    ingested = [f"results/formats/real/{name}/ingest.json" for name in formats]
    timed({"grid": space}, "results/probes/local.json", *ingested)  # both need these

    tuner_s = timed({"search": space | {"study": "tuning", "budget_s": budget_s, "finalists": 2}})
    (tuning,) = tables_of(folder).tunings
    choice = tuning.winner
    assert choice
    print(
        f"tuner: {tuner_s:.0f} s, {len(tuning.probes)} probes, {settings_label(choice)}",
        flush=True,
    )

    grid_s = timed({"grid": space})
    summary = summary_of(folder)
    (rows,) = contests(summary)
    twin = next(
        row for row in rows if all(getattr(row, key) == getattr(choice, key) for key in _SETTINGS)
    )
    print(
        f"grid: {grid_s:.0f} s for {len(rows)} configurations; tuner / grid {tuner_s / grid_s:.3f}"
    )
    for row in (*rows[:5], twin):
        print(
            f"  {rows.index(row) + 1}.",
            *(getattr(row, key) for key in _SETTINGS),
            f"{row.samples_per_s:.0f}/s",
        )
    for check in probe_checks(summary):
        print("probes against full runs:", len(check.rows), check.pearson, flush=True)

    pair = {
        "choice": _experiment(choice) | {"knobs": choice.knobs},
        "best": _experiment(rows[0]),
    }
    base["seed"] = 1  # so that no trial of the grid counts again
    timed(pair)
    ours, theirs = (row.rates for row in summary_of(folder))
    print(
        "choice / grid's best:", describe_ratios([a / b for a, b in zip(ours, theirs, strict=True)])
    )


def _experiment(row: object) -> Document:
    names = ("loaders", "recipes", "batch_size", "workers")
    return {name: [getattr(row, key)] for name, key in zip(names, _SETTINGS, strict=True)} | {
        "repetitions": REMATCHES
    }
