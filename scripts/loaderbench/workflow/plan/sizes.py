"""How large a dataset is, or will be once it is prepared."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from loaderbench.errors import UserError
from loaderbench.model import paths
from loaderbench.model.datasets import DatasetSpec, Manifest
from loaderbench.model.records import read_record
from loaderbench.workflow.plan.config import Config
from loaderbench.workflow.plan.sources import SAMPLES_IN_PLACE, files_of, holds_samples, open_bytes
from loaderbench.workloads.detection import first_members
from loaderbench.workloads.jpeg_formats import SHRUNK_BYTES_PER_PIXEL
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench.workloads.source_files import is_file_of, suffix_of

TYPICAL_IMAGE_BYTES, TYPICAL_SEQUENCE_BYTES = 130_000, 4096
# What conversion to JPEG roughly does to a file's size.
_GROWTH = {"png": 0.4, "bmp": 0.2, "ppm": 0.2, "tif": 0.3, "tiff": 0.3, "webp": 4, "avif": 6}
SAMPLED_FILES = 500


class Size(NamedTuple):
    samples: int
    bytes: int
    prepared: bool = False


def dataset_size(config: Config, name: str) -> Size:
    spec = config.dataset(name)
    with suppress(OSError, UserError):
        if (known := read_record(Manifest, paths.manifest(name))).spec == spec:
            return Size(known.samples, known.bytes, prepared=True)
    whole = _unshrunk_size(config, spec)
    most = whole.samples * SHRUNK_BYTES_PER_PIXEL * spec.short_side**2 if spec.short_side else None
    return Size(whole.samples, min(whole.bytes, round(most or whole.bytes)))


def _unshrunk_size(config: Config, spec: DatasetSpec) -> Size:
    if spec.generator and spec.samples:
        each = config.catalogue.generators[spec.generator].typical_bytes
        return Size(spec.samples, spec.samples * each)
    if spec.bucket or spec.in_place:  # planning does not look into those
        samples = spec.samples or SAMPLES_IN_PLACE
        return Size(samples, samples * TYPICAL_IMAGE_BYTES)
    total = sum(file.bytes for file in spec.download)
    whole = (
        _source_size(Path(spec.source), spec.medium, spec.keep_bytes)
        if spec.source
        else Size(1 + total // TYPICAL_IMAGE_BYTES, total)
    )
    samples = min(whole.samples, spec.samples or whole.samples)
    return Size(samples, whole.bytes * samples // whole.samples)


def _source_size(source: Path, medium: str, keep_bytes: bool) -> Size:
    files = [p for p in files_of(source) if holds_samples(p, medium) and os.path.isfile(p)]
    images = [name for name in files if is_file_of(name, medium)]
    if medium_named(medium).can(
        Capability.DOCUMENTS
    ):  # at two bytes a token, for each byte of text
        total = 2 * sum(map(os.path.getsize, files))
        return Size(1 + total // TYPICAL_SEQUENCE_BYTES, total)
    if 2 * len(images) >= len(files):
        sampled = [
            (path, os.path.getsize(path)) for path in images[:: 1 + len(images) // SAMPLED_FILES]
        ]
        return Size(max(1, len(images)), round(len(images) * _mean_bytes(sampled, keep_bytes)))
    total = sum(map(os.path.getsize, files))
    members = first_members(max(files, key=os.path.getsize), open_bytes)
    members = [(name, size) for name, size in members if is_file_of(name, medium)]
    stored_mean = sum(size for _name, size in members) / len(members) if members else 0
    samples = 1 + int(total / (stored_mean or TYPICAL_IMAGE_BYTES))
    return Size(samples, round(samples * _mean_bytes(members, keep_bytes)))


def _mean_bytes(files: list[tuple[str, int]], keep_bytes: bool) -> float:
    growth = {} if keep_bytes else _GROWTH
    sizes = [size * growth.get(suffix_of(name), 1) for name, size in files]
    return sum(sizes) / len(sizes) if sizes else TYPICAL_IMAGE_BYTES
