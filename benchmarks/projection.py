"""What 750 photos project for 7,500, over a run on 7,500. Target: within 15% for each loader."""

import os
from pathlib import Path
from statistics import geometric_mean

from benchmarks.common import describe_ratios, repeated, run_workflow
from loaderbench.harness.process.importers import keeping_importers
from loaderbench.harness.trial.series import Series
from loaderbench.model.trials import rate
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.jobs import Jobs
from loaderbench.workflow.plan.plan import Plan

SMALL, FULL = 750, 7500


def main(folder: Path, images: str, recipes: str = "stock,tuned", rounds: str = "3") -> None:
    """Each run on the full size lies between two on the small one, so that drift cancels."""
    source = repeated(images, FULL, folder)["datasets"]["real"]
    datasets = {"small": source | {"samples": SMALL}, "full": source}
    experiment = {"datasets": list(datasets), "recipes": recipes}
    config = {"datasets": datasets, "experiments": {"sizes": experiment}}
    plan = Plan(load_config(config, [folder]))
    run_workflow(folder, config, *{str(p) for row in plan.rows for p in plan.inputs_of(row).all()})
    os.chdir(folder)
    series = {
        (row.loader, row.recipe, row.dataset): Series(
            Jobs(plan).trial_spec(row, 1), plan.inputs_of(row), Path(row.folder)
        )
        for row in plan.rows
    }
    with keeping_importers():
        for loader, recipe in dict.fromkeys(key[:2] for key in series):
            small, full = (series[loader, recipe, name] for name in datasets)
            small.repeat(1, plan.config.limits)
            for number in range(2, int(rounds) + 2):
                full.repeat(number, plan.config.limits)
                small.repeat(number, plan.config.limits)
            entry = small.entry(plan.config.catalogue.loaders[loader].facts, FULL)
            measured = [rate(each.later_epochs) for each in small.records.values()]
            projected, plain = (_over(r, full) for r in (list(entry.rates.values()), measured))
            print(f"{loader}, {recipe}: {projected}; without the projection {plain}", flush=True)


def _over(rates: list[float], full: Series) -> str:
    truths = [rate(each.later_epochs) for each in full.records.values()]
    return describe_ratios([geometric_mean(rates[n : n + 2]) / t for n, t in enumerate(truths)])
