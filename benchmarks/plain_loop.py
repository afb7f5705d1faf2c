"""`pytorch` under the harness against a standalone loop, in alternation. Target: within 5%."""

import os
import subprocess
from pathlib import Path

from benchmarks.common import HERE, describe_ratios, python_of, run_workflow
from loaderbench.harness.process.sandbox import THREAD_VARIABLES
from loaderbench.model.records import read_record
from loaderbench.model.trials import TrialRecord, rate


def main(folder: Path, pairs: str = "10") -> None:
    experiment = {"datasets": ["random"], "loaders": ["pytorch"], "epochs": 3, "repetitions": pairs}
    config = {"datasets": {"random": {"samples": 2048}}, "experiments": {"loop": experiment}}
    loop = [
        python_of("pytorch", folder),
        HERE / "baselines" / "image_folder_loop.py",
        folder / "results/formats/random/files/data",
    ]
    ratios = []
    for number in range(1, int(pairs) + 1):
        trial = f"results/trials/random/local/pytorch/stock-train-b64-w2-e3/{number}.json"
        run_workflow(folder, config, trial)
        harnessed = rate(read_record(TrialRecord, folder / trial).later_epochs)
        plain = float(subprocess.check_output(loop, env=os.environ | THREAD_VARIABLES))
        ratios.append(harnessed / plain)
        print(f"harness {harnessed:.0f}, plain loop {plain:.0f} samples/s", flush=True)
    print(f"harness / plain loop: {describe_ratios(ratios)}")
