"""Saves a job's record from Slurm, which fails a whole step if any process in it ran out of memory.

Snakemake then deletes the record, though it tells of just that. The profile has the job tried
again, and the second attempt hands in what the first one kept.
"""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from loaderbench.harness.process.shortage import oom_kills
from loaderbench.model.records import digest
from loaderbench.system.scratch import run_name


def run_keeping_its_record(job: Callable[[], None], order: object, outputs: list[str]) -> None:
    if "SLURM_JOB_ID" not in os.environ or len(outputs) != 1:
        return job()
    kept = Path(f"{outputs[0]}.{digest([order, run_name()], 8)}.kept")
    if kept.exists():
        shutil.copyfile(kept, outputs[0])
        return kept.unlink()
    before = oom_kills()
    job()
    if oom_kills() > before:
        shutil.copyfile(outputs[0], kept)
    return None
