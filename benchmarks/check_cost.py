"""What the checks cost while the clock runs, if none of it overlapped. Target: under 2%."""

import os
import subprocess
from pathlib import Path

from benchmarks.common import HERE, python_of, run_workflow
from loaderbench.harness.process.sandbox import THREAD_VARIABLES
from loaderbench.model import paths

SAMPLES = 768


def main(folder: Path) -> None:
    record = paths.ingested("imagenet-like", "files")
    run_workflow(folder, {"datasets": {"imagenet-like": {"samples": SAMPLES}}}, str(record))
    script, data = HERE / "baselines/noted_epochs.py", paths.data_of(folder / record)
    command = [python_of("pytorch", folder), script, data, SAMPLES]
    subprocess.run(list(map(str, command)), env=os.environ | THREAD_VARIABLES, check=True)
