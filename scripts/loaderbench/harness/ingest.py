"""The ingestion stage: one write of a dataset in a format, supervised and recorded."""

import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from loaderbench.harness.process.counters import between, foreign_cores
from loaderbench.harness.process.host import describe_host, filesystem_type
from loaderbench.harness.process.overlap import has_overlapped
from loaderbench.harness.storage.inventory import drop_inventory, take_inventory
from loaderbench.harness.trial.runner import Runner, open_runner
from loaderbench.model import paths
from loaderbench.model.datasets import Manifest, is_markers
from loaderbench.model.environment import Environment
from loaderbench.model.paths import SMALL_SAMPLES
from loaderbench.model.protocol import Outcome, TimeLimits
from loaderbench.model.records import Imports, Status, now, read_record, write_record
from loaderbench.model.store import StoredDataset
from loaderbench.model.writes import WriteRecord, WriteSpec, WriteTask
from loaderbench.system.linux import files_under
from loaderbench.workloads.jpeg_formats import why_not_stored
from loaderbench.workloads.medium import medium_named

# Decoded beforehand, so that no writer works while the source is decoded. No format here looks
# for repeats across samples, so rotating through a few costs it the same as distinct ones.
RAW_POOL_SAMPLES = 32


def ingest(
    spec: WriteSpec, env: Path, stamp: str, limits: TimeLimits, log: Path, output: Path
) -> None:
    """A repetition of the study leaves only its record. Any other write stays, for trials."""
    folder = output.with_suffix(".data").resolve() if spec.repetition else paths.data_of(output)
    small = Path(paths.small_copy(folder))
    for old in (folder, small):
        shutil.rmtree(old, ignore_errors=True)
    folder.mkdir(parents=True)
    drop_inventory(output)
    stays, started = False, time.time()
    try:
        with open_runner(read_record(Environment, env), limits) as runner:
            record = write(runner, spec, paths.manifest(spec.dataset), folder, log)
            record.overlapped = has_overlapped(started)
            stays = record.status == Status.OK and not spec.repetition
            if stays and record.samples >= 4 * SMALL_SAMPLES and not is_markers(spec.dataset):
                small.mkdir()
                few = replace(spec, raw_samples=SMALL_SAMPLES)
                written = write(runner, few, paths.manifest(spec.dataset), small, log)
                record.has_small_copy = written.status == Status.OK
                record.small_write_s = written.write_s
    finally:
        if not stays:
            shutil.rmtree(folder)
    if stays:
        take_inventory(folder, output)
    record.imports.stamp = stamp
    write_record(output, record)


def write(runner: Runner, spec: WriteSpec, manifest: Path, folder: Path, log: Path) -> WriteRecord:
    content, env, started = read_record(Manifest, manifest), runner.box.env, now()
    samples = min(content.samples, spec.raw_samples or content.samples)
    task = WriteTask(spec, manifest.parent.resolve(), samples, folder)
    if spec.mode == "raw":
        task.raw_pool = runner.box.folder / "pool.npy"
        encoded = map(StoredDataset(task.dataset).encoded, range(min(samples, RAW_POOL_SAMPLES)))
        raw_array = medium_named(content.spec.medium).raw_array
        np.save(task.raw_pool, np.stack([raw_array(each, content.decoding) for each in encoded]))
    jpeg_only, is_unusual = spec.jpeg_only and spec.mode != "raw", bool(content.unconverted)
    if reason := why_not_stored(spec.format, jpeg_only, content.spec.medium, is_unusual):
        remedy = "The next run measures it on re-encoded copies"
        outcome = Outcome(Status.UNSUPPORTED, f"{reason}. {remedy}")
    else:
        outcome = runner.run("loaderbench.worker.write", task, log)
    record = WriteRecord(
        **outcome.result or {},
        status=outcome.status,
        reason=outcome.reason,
        spec=spec,
        started=started,
        log=str(log),
        samples=samples,
        dataset_digest=content.digest,
        filesystem=filesystem_type(folder),
        versions=env.versions,
        isolation=env.isolation,
        imports=Imports(files=outcome.imported),
        host=describe_host(),
    )
    if outcome.status == Status.OK:
        _add_resources(record, outcome, folder)
    return record


def _add_resources(record: WriteRecord, outcome: Outcome, folder: Path) -> None:
    files = [path.stat() for path in files_under(folder)]
    record.files, record.bytes = len(files), sum(each.st_size for each in files)
    record.allocated_bytes = 512 * sum(each.st_blocks for each in files)
    spent = between(*outcome.marks)
    record.cpu_s, record.foreign_cores = spent["cpu_s"], foreign_cores(spent)
    record.idle_rss_bytes = int(outcome.marks[0]["rss_bytes"])
    record.peak_rss_bytes = max(record.idle_rss_bytes, record.peak_rss_bytes, *outcome.peaks)
