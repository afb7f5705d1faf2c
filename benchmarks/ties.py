"""Ten runs of a loader, its twin, and a copy 15% slower. Targets: 9 ties, and 9 slowdowns found."""

import shutil
from pathlib import Path

from benchmarks.common import HERE, repeated, run_workflow, summary_of

RUNS = 10


def main(folder: Path, images: str, samples: str = "768", budget_s: str = "120") -> None:
    experiment = {
        "datasets": ["real"],
        "loaders": ["pytorch", "twin", "slowed"],
        "recipes": ["tuned"],
        "references": False,
        "repetitions": 1,
        "budget_s": int(budget_s),
    }
    config = repeated(images, int(samples), folder) | {
        "plugins": [str(HERE / "plugin")],
        "experiments": {"ties": experiment},
    }
    ties = found = 0
    for _run in range(RUNS):
        shutil.rmtree(folder / "results/trials", ignore_errors=True)
        run_workflow(folder, config)
        rows = summary_of(folder)
        original, twin, slowed = (row.rank or 0 for row in rows)
        ties += original == twin
        found += slowed > original
        print(
            *(
                f"{r.loader}: rank {r.rank} {list(map(round, r.entry.rates.values()))}"
                for r in rows
            ),
            flush=True,
        )
    print(f"ties: {ties} of {RUNS}; slowdowns found: {found} of {RUNS}")
