"""Each medium's export against the row that it came from, on one rank and on two.

Targets: 0.9 of the row, and for text 0.8 of the plain loop. The arguments are the rounds and media.
"""

import os
import subprocess
import sys
from pathlib import Path

from benchmarks.common import CORES, HERE, paired, run_workflow, summary_of, tables_of
from loaderbench.harness.process.sandbox import THREAD_VARIABLES
from loaderbench.model.environment import with_decoder
from loaderbench.model.locations import SCRIPTS
from loaderbench.model.records import read_record
from loaderbench.model.trials import TrialRecord

# The generated dataset, its samples, and the loader that wins on them.
STUDIES = {
    "images": ("imagenet-like", 2048, "pytorch"),
    "video": ("video-like", 32, "pytorch"),
    "audio": ("speech-like", 512, "pytorch"),
    "text": ("text-like", 65_536, "memmap"),
}


def main(folder: Path, rounds: str = "3", *media: str) -> None:
    for medium in media or STUDIES:
        _compare(folder / medium, medium, int(rounds))


def _compare(folder: Path, medium: str, rounds: int) -> None:
    dataset, samples, loader = STUDIES[medium]
    experiment = {"datasets": dataset, "loaders": loader, "recipes": "tuned", "epochs": 2}
    experiment |= {"references": medium == "text"}
    exported: dict[int, list[float]] = {1: [], 2: []}
    for count in range(1, rounds + 1):  # one more repetition each time, so that the two alternate
        experiments = {
            f"ranks-{ranks}": experiment
            | {"ranks": ranks, "workers": 0 if medium == "text" else CORES // ranks}
            | {"repetitions": count}
            for ranks in exported
        }
        config = {"datasets": {dataset: {"samples": samples}}, "experiments": experiments}
        run_workflow(folder, config, "results/tables.json")
        for ranks, rates in exported.items():
            rates.append(_rate_of_export(folder, ranks))
    for row in summary_of(folder):
        rates = exported[row.ranks]
        print(f"{medium}, {row.ranks} ranks, over its row: {paired(rates, row.rates)}", flush=True)
        if row.plain_loop_per_s and row.ranks == 1:
            print("  over the plain loop:", paired(rates, [row.plain_loop_per_s] * rounds))


def _rate_of_export(folder: Path, ranks: int) -> float:
    trial = next(each for each in tables_of(folder).trials if each.ranks == ranks)
    if not (file := folder / f"export-{ranks}/loader.py").exists():
        export = [sys.executable, str(SCRIPTS / "launch.py"), "export", trial.record or "", file]
        subprocess.run(export, cwd=folder, check=True, capture_output=True)  # type: ignore[arg-type]
    inputs = read_record(TrialRecord, folder / (trial.record or "")).inputs
    assert inputs
    env = with_decoder(folder / inputs.env, inputs.decoder and folder / inputs.decoder)
    launch = [env.python, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    command = [*launch, "--master-addr=127.0.0.1", HERE / "baselines/exported_epochs.py", file]
    variables = os.environ | THREAD_VARIABLES | env.variables
    return float(subprocess.check_output(command, env=variables).split()[-1])  # type: ignore[arg-type]
