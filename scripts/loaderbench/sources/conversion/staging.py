"""Prepares every sample of a source as the benchmark does, into a store that can be resumed.

The store lets a writer take the samples in a shuffled order, which an archive or a bucket cannot.
"""

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from tqdm import tqdm

from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.store import ENCODED
from loaderbench.sources.listing import Entry, Listing
from loaderbench.sources.packing import Packer
from loaderbench.sources.parallel import prepare_all
from loaderbench.system.limits import usable_cores
from loaderbench.workloads.contract import Unusable, Usable

BAR: Any = {"unit": " samples", "mininterval": 0.2 if sys.stderr.isatty() else 10}
JOURNAL = "journal"  # a line for each entry that is done, in their order


def stage(
    spec: DatasetSpec,
    listing: Listing,
    entries: Sequence[Entry],
    pool: Executor,
    folder: Path,
    on_conversion: Callable[[str, str], None],
) -> Packer:
    """Fills the store. `on_conversion` is told of each sample that is no plain JPEG."""
    with (folder / ENCODED).open("a+b") as images, (folder / JOURNAL).open("a+b") as journal:
        packer = Packer(images, listing, spec)
        _replay(journal, images, entries, packer)
        done = len(packer) + len(packer.unusable)
        results = prepare_all(spec, listing, entries[done:], pool, usable_cores())
        progress = tqdm(entries[done:], "Reading", len(entries), initial=done, **BAR)
        for entry, result in zip(progress, results, strict=True):
            if isinstance(result, Usable) and result.conversion:
                on_conversion(entry.name, result.conversion)
            packer.add(entry, result, len(entries))
            if isinstance(result, Usable):
                line = [result.sha256.hex(), packer.rows[-1].length, *result[2:]]
            else:
                line = [result.reason]
            journal.write(json.dumps(line).encode() + b"\n")
    packer.end_filling()
    return packer


def _replay(journal: BinaryIO, images: BinaryIO, entries: Sequence[Entry], packer: Packer) -> None:
    """Keeps what an earlier run did, as far as the bytes in the store bear it out."""
    journal.seek(0)
    images.seek(0)
    kept_lines = kept_bytes = 0
    with suppress(ValueError):  # a line that was cut off
        for entry, line in zip(entries, journal, strict=False):
            reason_or_digest, *facts = json.loads(line[: line.index(b"\n")])
            if facts:
                length, *described = facts
                if (found := hashlib.sha256(images.read(length))).hexdigest() != reason_or_digest:
                    break
                sample = Usable(None, found.digest(), *described)
                packer.add(entry, sample, len(entries), (kept_bytes, length))
                kept_bytes += length
            else:
                packer.add(entry, Unusable(reason_or_digest), len(entries))
            kept_lines += len(line)
    for file, end in ((journal, kept_lines), (images, kept_bytes)):
        file.seek(file.truncate(end))
