"""`convert` into tar shards, at two sizes that differ ten times.

Targets: at most eleven times the time, and the same scratch space. Beyond 16 shards, a shard has
at most 128 MiB, so the smaller size has 2 GiB.
"""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.common import python_of, repeated
from loaderbench.model.locations import SCRIPTS


def main(folder: Path, images: str, samples: str = "19000") -> None:
    python = python_of("webdataset", folder)
    for count in (int(samples), 10 * int(samples)):
        (scratch := (here := folder / str(count)) / "scratch").mkdir(parents=True)
        repeated(images, count, here)
        command = [sys.executable, str(SCRIPTS / "launch.py"), "convert", "source", "out"]
        command += ["--format", "tar", "--config", f"python={python}"]
        variables, peak, began = os.environ | {"TMPDIR": str(scratch)}, 0, time.monotonic()
        with subprocess.Popen(command, cwd=here, env=variables, stderr=subprocess.PIPE) as process:
            while process.returncode is None:
                peak = max(peak, _bytes_in(scratch) + _bytes_in(here / "out/.converting"))
                with suppress(subprocess.TimeoutExpired):
                    said = process.communicate(timeout=0.2)[1]
        if process.returncode:
            sys.exit(said.decode())
        seconds, size = time.monotonic() - began, _bytes_in(here / "out")
        print(f"{size / 1e9:.1f} GB: {seconds:.0f} s, scratch {peak / 1e6:.0f} MB", flush=True)
        shutil.rmtree(here)


def _bytes_in(folder: Path) -> int:
    total = 0
    for parent, _folders, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # the conversion has removed it meanwhile
                total += os.lstat(os.path.join(parent, name)).st_size
    return total
