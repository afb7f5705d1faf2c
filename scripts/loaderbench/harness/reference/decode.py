"""The stage of "decoding alone". If it goes wrong, only the limit that it would give is missing."""

from pathlib import Path

from loaderbench.harness.process.host import describe_host
from loaderbench.harness.trial.runner import open_runner
from loaderbench.model import paths
from loaderbench.model.datasets import Manifest
from loaderbench.model.environment import with_decoder
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Imports, now, read_record, write_record
from loaderbench.model.references import DecodeAlone, DecodeTask
from loaderbench.model.store import ENCODED, Index, StoredDataset
from loaderbench.sources.in_place.index import open_dataset
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench_runtime.processing import TransformSpec

SAMPLES_IN_PLACE = 256


def decode_alone(
    dataset: str,
    transform: TransformSpec | None,
    decoder: str,
    env: Path,
    stamp: str,
    limits: TimeLimits,
    log: Path,
    output: Path,
) -> None:
    manifest = read_record(Manifest, path := paths.manifest(dataset))
    processing = medium_named(manifest.spec.medium).processing
    record = DecodeAlone(
        started=now(),
        host=describe_host(),
        with_own_transform=bool(
            transform and processing.runs_function(processing.steps(transform))
        ),
    )
    with open_runner(with_decoder(env, paths.decoder_env(decoder)), limits, fork=False) as runner:
        task = DecodeTask(
            path.parent.resolve(),
            manifest.spec.medium,
            manifest.task,
            transform,
            decoder,
            manifest.decoding,
        )
        if manifest.spec.in_place:
            task.dataset = _passing_copy(open_dataset(task.dataset), runner.box.folder)
        outcome = runner.run("loaderbench.worker.decode", task, log)
        if medium_named(manifest.spec.medium).can(Capability.PLAIN_LOOP):
            record.plain_loop_per_s = runner.run("loaderbench.worker.plain_loop", task, log).result
    record.end_as(outcome)
    record.samples_per_s, record.imports = outcome.result, Imports(stamp, outcome.imported)
    write_record(output, record)


def _passing_copy(dataset: StoredDataset, folder: Path) -> Path:
    """Copies a few samples into the worker's scratch folder."""
    index = Index()
    with (folder / ENCODED).open("wb") as file:
        for sample_id in range(0, len(dataset), 1 + len(dataset) // SAMPLES_IN_PLACE):
            index.name.append(dataset.index.name[sample_id])
            index.target.append(dataset.index.target[sample_id])
            index.offset.append(file.tell())
            index.length.append(file.write(dataset.encoded(sample_id)))
    index.save(folder)
    return folder
