"""What 750 photos project for 7,500, over a run on 7,500. Target: within 15% for each loader."""

from pathlib import Path

from benchmarks.common import describe_ratios, repeated, run_workflow, tables_of
from loaderbench.analysis.summary import rated
from loaderbench.model.columns import RatedLoader

SMALL, FULL = 750, 7500


def main(folder: Path, images: str, recipes: str = "stock,tuned", rounds: str = "3") -> None:
    """The sizes take turns, and each ratio is of one round."""
    source = repeated(images, FULL, folder)["datasets"]["real"]
    datasets = {"small": source | {"samples": SMALL}, "full": source}
    experiment = {"datasets": list(datasets), "recipes": recipes, "references": False}
    config = {"datasets": datasets, "experiments": {"sizes": experiment | {"repetitions": rounds}}}
    run_workflow(folder, config)
    trials: dict[str, dict[str, list[RatedLoader]]] = {}
    for row in rated(tables_of(folder).trials, RatedLoader):
        trials.setdefault(f"{row.loader}, {row.recipe}", {}).setdefault(row.dataset, []).append(row)
    for name, sizes in trials.items():
        pairs = list(zip(sizes["small"], sizes["full"], strict=True))
        projected = [small.projected_samples_per_s / full.samples_per_s for small, full in pairs]
        measured = [small.samples_per_s / full.samples_per_s for small, full in pairs]
        print(f"{name}: {describe_ratios(projected)}; unprojected {describe_ratios(measured)}")
