"""The table for a machine with a GPU and many cores. `python` is one whose torch sees that GPU.

Targets, for an H100 with 16 cores: utilisation within 0.05 of the profiler's; tuned on all cores at
0.8 of as many times one core; with no model, the best recipe at 2.5 of stock PyTorch, and at 5 on
shrunk data; a utilisation of 0.95 for ResNet-18; and `watch` at under 2% of a job's time.
"""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from benchmarks.common import (
    CORES,
    HERE,
    describe_ratios,
    paired,
    repeated,
    run_workflow,
    summary_of,
)
from loaderbench import RUNTIME
from loaderbench.analysis.wording import settings_label
from loaderbench.harness.process.sandbox import THREAD_VARIABLES
from loaderbench.model import paths
from loaderbench.model.locations import SCRIPTS
from loaderbench.model.plain import Document
from loaderbench.system.text import size

PARTS = ("loaders", "scaling", "resnet18", "resnet50", "watch", "faster")
PLAIN: Document = {"loaders": ["pytorch"], "short_side": "original"}


def main(
    folder: Path,
    images: str,
    python: str,
    parts: str = ",".join(PARTS),
    samples: str = "20000",
    rounds: str = "3",
    batch: str = "256",
) -> None:
    if unknown := set(parts.split(",")) - set(PARTS):
        sys.exit(f"{min(unknown)} is not among the parts, which are {', '.join(PARTS)}.")
    defaults: Document = {"datasets": ["real"], "loaders": ["pytorch", "dali"], "workers": CORES}
    defaults |= {"recipes": ["tuned", "gpu"], "short_side": ["original", 256]}
    defaults |= {"batch_size": batch, "repetitions": rounds, "references": False}
    python = os.path.abspath(shutil.which(python) or python)
    config = repeated(images, int(samples), folder) | {"python": python, "defaults": defaults}
    job = [python, str(HERE / "baselines/image_job.py"), str(folder / "source"), batch]
    for part in parts.split(","):
        if part == "loaders":
            _without_a_model(folder, config)
        elif part == "scaling":
            _over_cores(folder, config)
        elif part in ("watch", "faster"):
            _own_job(folder, job, part, int(rounds))
        else:
            _with_a_model(folder, config, part, samples)


def _without_a_model(folder: Path, config: Document) -> None:
    counts = sorted({max(1, CORES // 2), CORES, CORES + CORES // 2})
    experiments = {"stock": PLAIN | {"recipes": ["stock"], "workers": counts}, "alone": {}}
    run_workflow(folder, config | {"experiments": experiments})
    rows = summary_of(folder)
    stock = max((r for r in rows if r.experiment == "stock"), key=lambda r: r.samples_per_s)
    for row in rows:
        if row.experiment == "alone":
            ratio = paired(row.rates, stock.rates)
            print(f"{settings_label(row)}, {row.short_side}, over {settings_label(stock)}: {ratio}")


def _over_cores(folder: Path, config: Document) -> None:
    tuned, cores = PLAIN | {"recipes": ["tuned"]}, os.sched_getaffinity(0)
    run_workflow(folder, config | {"experiments": {"all": tuned}})
    (many,) = summary_of(folder)
    os.sched_setaffinity(0, {min(cores)})
    run_workflow(
        folder, config | {"experiments": {"one": tuned | {"workers": 1, "max_batches": 10}}}
    )
    os.sched_setaffinity(0, cores)
    scaled = [CORES * rate for rate in summary_of(folder)[0].rates]
    print(f"tuned on {CORES} cores over {CORES} times one:", paired(many.rates, scaled))


def _with_a_model(folder: Path, config: Document, model: str, samples: str) -> None:
    run_workflow(folder, config | {"experiments": {model: {"consumer": model}}})
    for row in summary_of(folder):
        print(
            f"{model} on {row.device}, {settings_label(row)}, {row.short_side}: "
            f"{row.samples_per_s:.0f}/s, utilisation {row.accelerator_utilisation:.3f}, "
            f"GPU memory {size(row.gpu_memory_bytes)}",
            flush=True,
        )
    data = paths.data_of(folder / paths.ingested("real", "files"))
    command = [config["python"], HERE / "baselines/profiled_epoch.py", data, samples]
    command += [config["defaults"]["batch_size"], model]
    subprocess.run(command, env=os.environ | THREAD_VARIABLES, check=True)


def _own_job(folder: Path, job: list[str], part: str, rounds: int) -> None:
    """Sets a plain ResNet-18 job against itself under `watch`, or with `faster`."""
    watch = [sys.executable, "-E", str(SCRIPTS / "launch.py"), "watch", "--"]
    other = [*watch, *job] if part == "watch" else [*job, "faster"]
    variables = os.environ | {"PYTHONPATH": str(RUNTIME.parent)}
    pairs = [
        [json.loads(subprocess.check_output(c, cwd=folder, env=variables)) for c in (job, other)]
        for _round in range(rounds)
    ]
    ratios = describe_ratios([changed["rate"] / plain["rate"] for plain, changed in pairs])
    print(f"the job's rate with {part}, over {pairs[-1][0]['rate']:.0f}/s without: {ratios}")
    if part == "watch":
        with (folder / "results/watch/summary.csv").open() as file:
            (row,) = csv.DictReader(file)
        print(
            f"waiting {row['wait_share']}, GPU idle {row['gpu_idle_share'] or 'unknown'}; "
            f"outside its steps by its own clock {pairs[-1][1]['idle_share']:.3f}"
        )
