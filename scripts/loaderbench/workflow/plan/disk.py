"""Refuses a run that will not fit on the disk."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model import paths
from loaderbench.model.datasets import Manifest
from loaderbench.model.records import read_record
from loaderbench.model.writes import RAW_SHAPE
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workflow.plan.sizes import Size, dataset_size

# Headers and padding, and the filesystem block that a file or an object of its own rounds up to.
MARGIN = 1.15
BYTES_PER_SAMPLE = 4096
RAW_BYTES = RAW_SHAPE[0] * RAW_SHAPE[1] * RAW_SHAPE[2]


def check_disk(plan: Plan) -> None:
    needs: dict[int, tuple[Path, int]] = {}
    for folder, size in [(paths.RESULTS, bytes_needed(plan)), *_downloads(plan)]:
        existing = next(each for each in (folder, *folder.parents) if each.exists())
        first, so_far = needs.get(device := existing.stat().st_dev, (existing, 0))
        needs[device] = first, so_far + size
    for folder, needed in needs.values():
        if needed > (free := shutil.disk_usage(folder).free):
            raise UserError(
                f"this run needs about {gigabytes(needed)} more in {folder.resolve()}, which has "
                f"{gigabytes(free)} free. Lower `scale` or `samples`, use fewer loaders, formats "
                "or storages, or work on another disk with --directory."
            )


def bytes_needed(plan: Plan) -> int:
    """Adds up the datasets, their copies and the largest passing output, less what they replace."""
    needed = 0
    passing = 0
    for name, spec in plan.config.datasets.items():
        if spec.in_place:
            continue
        manifest, size = paths.manifest(name), dataset_size(plan.config, name)
        copies = [manifest, *_copies_on_our_disk(plan, name)]
        missing = [each for each in copies if not (size.prepared and each.exists())]
        replaced = _stored_bytes(manifest) * sum(each.exists() for each in missing)
        needed += max(0, len(missing) * _on_disk(size) - replaced)
        if any(each.stored == name and each.access == "copy" for each in plan.trials.values()):
            passing = max(passing, _on_disk(size))
        for write in plan.writes:
            if (
                write.stored == name
                and write.records
                and not (size.prepared and all(map(os.path.exists, write.records)))
            ):
                count = min(size.samples, write.raw_samples or size.samples)
                output = Size(count, count * RAW_BYTES) if write.mode == "raw" else size
                passing = max(passing, _on_disk(output))
    return needed + passing


def _copies_on_our_disk(plan: Plan, dataset: str) -> set[Path]:
    """The records of a dataset's copies that lie on this machine's disk."""
    copies: set[Path] = set()
    for trial in plan.readers:
        if trial.stored != dataset:
            continue
        inputs = plan.inputs_of(trial)
        copies.update(filter(None, [inputs.ingested]))
        if not plan.storage(trial.storage).is_users:
            copies.add(inputs.staged)
    return copies


def _on_disk(size: Size) -> int:
    return round(size.bytes * MARGIN) + size.samples * BYTES_PER_SAMPLE


def _stored_bytes(manifest: Path) -> int:
    with suppress(OSError, UserError):
        return read_record(Manifest, manifest).bytes
    return 0


def _downloads(plan: Plan) -> Iterator[tuple[Path, int]]:
    for spec in plan.config.datasets.values():
        for file in spec.download:
            if not any(Path(spec.downloads).glob(f"*/{Path(file.url).name}")):
                yield Path(spec.downloads), file.bytes


def gigabytes(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"
