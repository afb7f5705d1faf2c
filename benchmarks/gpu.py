"""The table for a machine with a GPU and many cores. `python` is one whose torch sees that GPU.

Targets, for an H100 with 16 cores: utilisation within 0.05 of the profiler's; tuned on all cores at
0.8 of as many times one core; with no model, the best recipe at 2.5 of stock PyTorch, and at 5 on
shrunk data; and a utilisation of 0.95 for ResNet-18.
"""

import os
import shutil
import subprocess
from pathlib import Path

from benchmarks.common import CORES, HERE, paired, repeated, run_workflow, summary_of
from loaderbench.analysis.wording import settings_label, size
from loaderbench.harness.process.sandbox import THREAD_VARIABLES
from loaderbench.model import paths
from loaderbench.model.columns import RatedLoader
from loaderbench.model.plain import Document

MODELS = ("resnet18", "resnet50")


def main(
    folder: Path,
    images: str,
    python: str,
    samples: str = "20000",
    rounds: str = "3",
    batch: str = "256",
) -> None:
    shared: Document = {
        "datasets": ["real"],
        "loaders": ["pytorch", "dali"],
        "recipes": ["tuned", "gpu"],
    }
    shared |= {"short_side": ["original", 256]}
    settings = {"batch_size": batch, "workers": CORES, "repetitions": rounds, "references": False}
    plain: Document = {"loaders": ["pytorch"], "short_side": "original"}
    counts = sorted({max(1, CORES // 2), CORES, CORES + CORES // 2})
    config: Document = repeated(images, int(samples), folder) | {
        "python": os.path.abspath(shutil.which(python) or python),
        "defaults": shared | settings,
        "experiments": {
            "stock": plain | {"recipes": ["stock"], "workers": counts},
            "alone": {},
            **{model: {"consumer": model} for model in MODELS},
        },
    }
    run_workflow(folder, config)
    rows = summary_of(folder)
    _without_a_model(rows)
    for row in rows:
        if row.experiment in MODELS:
            print(
                f"{row.experiment} on {row.device}, {settings_label(row)}, {row.short_side}: "
                f"{row.samples_per_s:.0f}/s, utilisation {row.accelerator_utilisation:.3f}, "
                f"GPU memory {size(row.gpu_memory_bytes)}"
            )
    data = paths.data_of(folder / paths.ingested("real", "files"))
    for model in MODELS:
        command = [
            config["python"],
            HERE / "baselines/profiled_epoch.py",
            data,
            samples,
            batch,
            model,
        ]
        subprocess.run(command, env=os.environ | THREAD_VARIABLES, check=True)

    many = next(
        r for r in rows if (r.experiment, r.loader, r.recipe) == ("alone", "pytorch", "tuned")
    )
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    one = plain | {"recipes": ["tuned"], "workers": 1, "max_batches": 10}
    run_workflow(folder, config | {"experiments": {"one": one}})
    scaled = [CORES * rate for rate in summary_of(folder)[0].rates]
    print(f"tuned on {CORES} cores over {CORES} times one:", paired(many.rates, scaled))


def _without_a_model(rows: list[RatedLoader]) -> None:
    stock = max((r for r in rows if r.experiment == "stock"), key=lambda r: r.samples_per_s)
    for row in rows:
        if row.experiment != "alone":
            continue
        ratio = paired(row.rates, stock.rates)
        print(f"{settings_label(row)}, {row.short_side}, over {settings_label(stock)}: {ratio}")
