"""Turns a dataset's config into its job's spec, with a fingerprint that changes with its source."""

import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

from loaderbench.datasets.walk import is_image, walk
from loaderbench.errors import UserError
from loaderbench.plan.paths import existing_path
from loaderbench.records import Record

MAX_SKIPPED = 0.05


def resolve_dataset(
    name: str, settings: Record, seed: int, key: str, bases: Sequence[Path]
) -> Record:
    spec = {"name": name, "seed": seed, "max_skipped": MAX_SKIPPED, **settings}
    if "source" in spec:
        spec.pop("generator", None)  # a source replaces the generator of a built-in dataset
        source = existing_path(key, spec["source"], bases)
        if not source.is_dir():
            raise UserError(f"{key}: '{spec['source']}' is not a folder.")
        return spec | {"source": str(source), "fingerprint": _fingerprint(key, source)}
    if "generator" not in spec:
        raise UserError(f"datasets.{name}: give a 'source' or a 'generator'.")
    if "samples" not in spec:
        raise UserError(f"datasets.{name}: a generator needs 'samples'.")
    return spec


def _fingerprint(key: str, source: Path) -> str:
    digest = hashlib.sha256()
    names = [name for name in walk(source) if is_image(name)]
    if not names:
        raise UserError(f"{key}: '{source}' holds no images, so it would give zero samples.")
    for name in names:
        try:
            status = os.stat(f"{source}/{name}")
            state = f"{status.st_size}/{status.st_mtime_ns}"
        except OSError:  # a broken link, which the dataset stage will list
            state = "broken"
        digest.update(os.fsencode(f"{name}\0{state}\0"))
    return digest.hexdigest()[:16]
