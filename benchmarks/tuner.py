"""Five searches against a grid of 48. Target: 0.95 of its best, for a tenth of its time.

The grid's best is partly luck, so all choices then meet it again in fresh, alternating trials.
"""

import time
from pathlib import Path
from statistics import geometric_mean
from typing import Any

from benchmarks.common import (
    CORES,
    default_loaders,
    paired,
    repeated,
    run_workflow,
    summary_of,
    tables_of,
)
from loaderbench.analysis.probe_check import probe_checks
from loaderbench.analysis.summary import contests
from loaderbench.analysis.verdict.rule import Decision
from loaderbench.analysis.wording import settings_label
from loaderbench.model.plain import Document
from loaderbench.workflow.plan.catalogue import Catalogue

SEARCHES, REMATCHES = 5, 24
_SETTINGS = ("loader", "recipe", "batch_size", "workers")


def main(folder: Path, images: str, samples: str = "2000", budget_s: str = "25") -> None:
    space = {
        "recipes": ["tuned", "stock"],
        "batch_size": [64, 16],
        "workers": [CORES, max(1, CORES // 2)],
    }
    base = repeated(images, int(samples), folder) | {
        "defaults": {"datasets": ["real"], "repetitions": 1, "references": False}
    }

    def timed(experiments: Document, *targets: str) -> float:
        started = time.perf_counter()
        run_workflow(folder, base | {"experiments": experiments}, *targets)
        return time.perf_counter() - started

    formats = {Catalogue().loaders[name].facts.format for name in default_loaders()}
    ingested = [f"results/formats/real/{name}/ingest.json" for name in formats]
    timed({"grid": space}, "results/probes/local.json", *ingested)  # both need these

    grid_s = timed({"grid": space})
    (rows,) = contests(summary := summary_of(folder))
    print(f"grid: {grid_s:.0f} s for {len(rows)} configurations")
    for row in rows[:5]:
        print(f"  {settings_label(row)}: {row.projected_samples_per_s:.0f}/s")
    advised = rows[Decision([row.entry for row in rows]).choice]
    print("the grid's own answer, by the rule:", settings_label(advised))
    for check in probe_checks(summary):
        print("probes against full runs:", len(check.rows), check.pearson, flush=True)

    choices: list[Any] = []
    search = space | {"study": "tuning", "budget_s": budget_s, "finalists": 2}
    for number in range(SEARCHES):
        tuner_s = timed({f"search{number}": search})
        (tuning,) = tables_of(folder).tunings
        choices.append(tuning.winner)
        effort = f"{len(tuning.probes)} probes, {tuner_s / grid_s:.3f} of the grid's time"
        print(f"search: {settings_label(tuning.winner)}; {effort}")
        print("  finalists:", "; ".join(map(settings_label, tuning.finalists)), flush=True)

    met = {settings_label(each): _experiment(each) for each in (rows[0], *choices)}
    if len(met) == 1:
        print("every search chose the grid's best")
        return
    base["defaults"]["epochs"] = 3  # so that no trial of the grid counts again
    timed({f"again{number}": each for number, each in enumerate(met.values())})
    rates = {settings_label(row): [*row.entry.rates.values()] for row in summary_of(folder)}
    best = rates[settings_label(rows[0])]
    for label, each in rates.items():
        print(f"{label} over the grid's best:", paired(each, best))
    chosen = zip(*(rates[settings_label(each)] for each in choices), strict=True)
    print(
        "the searches' choices over the grid's best:", paired([*map(geometric_mean, chosen)], best)
    )


def _experiment(choice: Any) -> Document:
    names = ("loaders", "recipes", "batch_size", "workers")
    chosen = {name: [getattr(choice, key)] for name, key in zip(names, _SETTINGS, strict=True)}
    return chosen | {"knobs": choice.knobs, "repetitions": REMATCHES}
