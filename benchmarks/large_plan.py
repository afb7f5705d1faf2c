"""A plan of thousands of trials. Targets: a dry run in 30 s, and a report in 60 s and 15 MB.

Their records are copies of one real trial's with its times scaled: only their size matters.
Also a run of the real trial's plan with nothing to do. Target: 15 s.
"""

import json
import random
import subprocess
import time
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path

from benchmarks.common import python_of, run_workflow
from loaderbench.model.locations import JOB_ENTRY
from loaderbench.model.plain import Document
from loaderbench.model.records import write_record
from loaderbench.model.tables import Outline
from loaderbench.system.files import write_text
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.jobs import Jobs
from loaderbench.workflow.plan.plan import Plan

GRID = {
    "loaders": "all",
    "recipes": ["stock", "tuned"],
    "batch_size": [8, 16, 32, 48, 64, 96, 128, 256],
    "workers": [0, 1, 2, 3, 4, 6, 8, 12, 16],
    "repetitions": 3,
}


def _config(**settings: object) -> Document:
    return {"experiments": {"large": {"datasets": ["random"], **settings}}}


def _timed(what: str, work: Callable[[], object]) -> None:
    started = time.perf_counter()
    work()
    print(f"{what}: {time.perf_counter() - started:.1f} s", flush=True)


def main(folder: Path) -> None:
    seed = _config(loaders=["pytorch"], repetitions=1)
    run_workflow(folder, seed)
    _timed("nothing to do", lambda: run_workflow(folder, seed))
    plan = Plan(load_config(_config(**GRID), [folder]))
    trials = sum(len(row.trials) for row in plan.rows)
    _timed(f"dry run of {trials:,} trials", lambda: run_workflow(folder, _config(**GRID), "-n"))
    python = python_of("report", folder)
    with chdir(folder):
        _copy_records((jobs := Jobs(plan)).outline)
        for output, job in {"tables.json": jobs.aggregate(), "report.html": jobs.report()}.items():
            command = [str(python), str(JOB_ENTRY), job, "--output", f"results/{output}"]
            _timed(output, partial(subprocess.check_call, command))
    print(f"report: {(folder / 'results/report.html').stat().st_size / 1e6:.1f} MB")


def _copy_records(outline: Outline) -> None:
    kinds = (
        "results/trials/",
        "results/formats/",
        "results/references/random/decode/",
        "results/references/random/read/",
    )
    made = [path for path in outline.records() if Path(path).exists()]
    real = {kind: Path(next(p for p in made if p.startswith(kind))).read_text() for kind in kinds}
    for path in outline.records():
        if Path(path).exists():
            continue
        record = json.loads(next(v for k, v in real.items() if path.startswith(k)))
        for epoch in record.get("epochs", []):
            epoch["elapsed_s"] *= random.Random(path).uniform(0.9, 1.1)
        write_text(Path(path), json.dumps(record))
    write_record(Path("results/plan.json"), outline)
