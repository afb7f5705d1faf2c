"""The ingestion stage: supervises one write of a dataset in a format, and records it."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
from PIL import Image

from loaderbench.datasets.store import StoredDataset
from loaderbench.formats.contract import RAW_SHAPE
from loaderbench.ingest.write import MEASURED
from loaderbench.process.counters import between, foreign_cores
from loaderbench.process.host import describe_host, filesystem_type
from loaderbench.process.sandbox import sandbox
from loaderbench.process.supervise import Limits, Outcome, install_failure, supervise
from loaderbench.records import Record, Status, now, read_record, write_record
from loaderbench.storage.page_cache import footprint

# Decoded beforehand, so that no writer works while the source is decoded. No format here looks
# for repeats across images, so rotating through a few costs it the same as distinct ones.
RAW_POOL_IMAGES = 32


def ingest(
    spec: Record, limits: Record, manifest: Path, env: Path, log: Path, output: Path
) -> None:
    """A repetition of the study leaves only its record. Any other write stays, for trials."""
    for_study = "repetition" in spec
    folder = (output.with_suffix(".data") if for_study else output.parent / "data").resolve()
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    content, environment = read_record(manifest), read_record(env)
    record = {
        "spec": spec,
        "started": now(),
        "log": str(log),
        "samples": min(content["samples"], spec.get("raw_samples") or content["samples"]),
        "dataset_digest": content["digest"],
        "filesystem": filesystem_type(folder),
    }
    try:
        if failure := install_failure(environment, log):
            record |= {"status": failure.status, "reason": failure.reason}
        else:
            request = {**spec, "samples": record["samples"], "folder": str(folder)}
            record |= _write(request, manifest.parent, environment, log, Limits(**limits))
    finally:
        if for_study or record.get("status") != Status.OK:
            shutil.rmtree(folder)
    write_record(output, {**record, "host": describe_host(), "versions": environment["versions"]})


def _write(request: Record, dataset: Path, env: Record, log: Path, limits: Limits) -> Record:
    with sandbox(env) as box:
        request = {**request, "dataset": str(dataset.resolve()), "raw_pool": None}
        if request["mode"] == "raw":
            request["raw_pool"] = str(box.folder / "pool.npy")
            _save_raw_pool(StoredDataset(dataset), request["samples"], request["raw_pool"])
        outcome = supervise("write_format.py", request, box, log, limits)
        result: Record = {"status": outcome.status, "reason": outcome.reason}
        if outcome.status == Status.OK:
            measured = json.loads((box.folder / MEASURED).read_text())
            result |= measured | footprint(Path(request["folder"])) | _resources(outcome, measured)
    return result


def _save_raw_pool(dataset: StoredDataset, samples: int, path: str) -> None:
    jpegs = map(dataset.image, range(min(samples, RAW_POOL_IMAGES)))
    images = (Image.open(io.BytesIO(jpeg)).convert("RGB").resize(RAW_SHAPE[:2]) for jpeg in jpegs)
    np.save(path, np.stack([np.asarray(image) for image in images]))


def _resources(outcome: Outcome, measured: Record) -> Record:
    before, after = outcome.marks
    spent = between(before, after)
    return {
        "cpu_s": spent["cpu_s"],
        "idle_rss_bytes": before["rss_bytes"],
        "peak_rss_bytes": max(before["rss_bytes"], measured["peak_rss_bytes"], *outcome.peaks),
        "foreign_cores": foreign_cores(spent),
    }
