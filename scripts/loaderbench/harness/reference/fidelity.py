"""The stage that compares shrunk or re-encoded data with its original, under one transform."""

from pathlib import Path

from loaderbench.model.datasets import Manifest
from loaderbench.model.records import read_record, write_record
from loaderbench.model.references import Fidelity
from loaderbench.model.store import StoredDataset
from loaderbench.workloads.contract import Loss
from loaderbench.workloads.medium import medium_named
from loaderbench_runtime.processing import TransformSpec

SAMPLES = 256  # the first ones, since the stored order is random


def measure_fidelity(original: Path, shrunk: Path, transform: TransformSpec, output: Path) -> None:
    before, after = (read_record(Manifest, path) for path in (original, shrunk))
    large, small = (StoredDataset(path.parent) for path in (original, shrunk))
    ids = {name: number for number, name in enumerate(large.index.name)}
    pairs = (
        (large.encoded(ids[name]), small.encoded(number))
        for number, name in enumerate(small.index.name[:SAMPLES])
        if name in ids
    )
    steps = medium_named(after.spec.medium).processing.steps(transform)
    loss = medium_named(after.spec.medium).reencoding().loss_of(pairs, steps, before.decoding)
    if not after.spec.short_side:  # the sizes are the same, and so are the enlarged crops
        loss = Loss(loss.shrunk_pixel_error)
    write_record(output, Fidelity(shrunk_bytes_share=after.bytes / before.bytes, **loss._asdict()))
