"""The ingestion stage: supervises one write of a dataset in a format, and records it."""

import json
import shutil
from pathlib import Path

from loaderbench.ingest.write import TIMES
from loaderbench.process.counters import between, foreign_cores
from loaderbench.process.host import describe_host, filesystem_type
from loaderbench.process.sandbox import sandbox
from loaderbench.process.supervise import Limits, Outcome, install_failure, supervise
from loaderbench.records import Record, Status, now, read_record, write_record
from loaderbench.storage.page_cache import footprint


def ingest(
    spec: Record, limits: Record, manifest: Path, env: Path, log: Path, output: Path
) -> None:
    folder = (output.parent / "data").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    environment = read_record(env)
    record = {
        "spec": spec,
        "started": now(),
        "dataset_digest": read_record(manifest)["digest"],
        "filesystem": filesystem_type(folder),
    }
    if not (outcome := install_failure(environment, log)):
        request = {**spec, "dataset": str(manifest.parent.resolve()), "folder": str(folder)}
        with sandbox(environment) as box:
            outcome = supervise("write_format.py", request, box, log, Limits(**limits))
            if outcome.status == Status.OK:
                record |= json.loads((box.folder / TIMES).read_text())
                record |= footprint(folder) | _resources(outcome)
    if outcome.status != Status.OK:
        shutil.rmtree(folder)
    ending = {"status": outcome.status, "reason": outcome.reason, "log": str(log)}
    write_record(
        output, {**ending, **record, "host": describe_host(), "versions": environment["versions"]}
    )


def _resources(outcome: Outcome) -> Record:
    before, after = outcome.marks
    spent = between(before, after)
    return {
        "cpu_s": spent["cpu_s"],
        "idle_rss_bytes": before["rss_bytes"],
        "peak_rss_bytes": max(before["rss_bytes"], *outcome.peaks),
        "foreign_cores": foreign_cores(spent),
    }
