"""The share of its time for which a tuned recipe's main process holds the GIL, by py-spy.

Its workers have a GIL each, so only this one can keep it from scaling. Target: under 5%.
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from benchmarks.common import HERE, python_of, repeated, run_workflow
from loaderbench.harness.process.sandbox import THREAD_VARIABLES
from loaderbench.model import paths

SAMPLES, SECONDS, SAMPLED_PER_S = 2000, 10, 200
FORMATS = {"ffcv": "beton", "torchdata": "files"}


def main(folder: Path, images: str) -> None:
    if not shutil.which("py-spy"):
        sys.exit("This needs py-spy on the PATH: pip install py-spy")
    config = repeated(images, SAMPLES, folder) | {"experiments": {"e": {"datasets": ["real"]}}}
    for loader, format_name in FORMATS.items():
        run_workflow(folder, config, str(record := paths.ingested("real", format_name)))
        script, data = HERE / "baselines/endless_epochs.py", paths.data_of(folder / record)
        command = list(map(str, [python_of(loader, folder), script, loader, data, SAMPLES]))
        variables = os.environ | THREAD_VARIABLES
        with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE) as running:
            assert running.stdout
            running.stdout.readline()  # its first epoch is over
            spy = f"py-spy record --gil --nonblocking -f raw -d {SECONDS} -r {SAMPLED_PER_S}"
            stacks = folder / f"{loader}.txt"
            subprocess.run(
                [*spy.split(), "-o", stacks, "-p", str(running.pid)],
                capture_output=True,
                check=True,
            )
            running.send_signal(signal.SIGINT)
        held = sum(int(line.split()[-1]) for line in stacks.read_text().splitlines())
        print(f"{loader}: the main process held the GIL for {held / SECONDS / SAMPLED_PER_S:.1%}")
