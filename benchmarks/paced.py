"""Utilisation under a loader of a known rate. Targets: 0.50 ± 0.02 at half, over 0.97 at twice."""

from pathlib import Path

from benchmarks.common import HERE, run_workflow, tables_of
from loaderbench.analysis.summary import rated
from loaderbench.model.columns import RatedLoader

LOADER_RATE = 500  # of plugin/loaders/paced.py
SHARES = {"half": 0.5, "twice": 2}


def main(folder: Path) -> None:
    config = {
        "plugins": [str(HERE / "plugin")],
        "datasets": {"random": {"samples": 1024}},
        "defaults": {
            "datasets": ["random"],
            "loaders": ["paced"],
            "batch_size": [16],
            "references": False,
            "transform": "decode",  # under a random one, replaying batches would be wrong
        },
        "consumers": {
            n: {"step_s": share, "batch_size": LOADER_RATE} for n, share in SHARES.items()
        },
        "experiments": {name: {"consumer": name} for name in SHARES},
    }
    run_workflow(folder, config)
    trials = rated(tables_of(folder).trials, RatedLoader)
    for name in SHARES:
        used = [f"{row.accelerator_utilisation:.3f}" for row in trials if row.consumer == name]
        print(f"loader at {name} the consumer's rate: utilisation {', '.join(used)}")
