"""Compares every example that a loader delivered with the stored one."""

import io
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.comparing import wrong_form
from loaderbench.workloads.contract import Kept
from loaderbench.workloads.fingerprints import fingerprints_of
from loaderbench.workloads.text.checks import obstacle as obstacle
from loaderbench.workloads.text.checks import samples_to_keep as samples_to_keep
from loaderbench.workloads.text.checks import target_holds as target_holds


def form_fault(dtype: str, shape: list[int], sizes: Any, steps: Sequence[Any]) -> str | None:
    return wrong_form(dtype, shape, "torch.int64", [2, max(length for (length,) in sizes)])


def _stored(encoded: bytes) -> Any:
    return np.load(io.BytesIO(encoded)).T.astype(np.int64)


def check_content(kept: Sequence[Kept], steps: Sequence[Any]) -> ContentCheck:
    faults = {}
    for each in kept:
        stored = _stored(each.encoded)
        wanted = np.pad(stored, ((0, 0), (0, each.delivered.shape[1] - stored.shape[1])))
        if (differs := (each.delivered != wanted).any(axis=1)).any():
            faults[each.id] = "ids" if differs[0] else "labels"
    count = f"{len(faults)} of {len(kept)} examples compared with the stored ones"
    named = [f"wrong {part} in {count} (id {n})" for n, part in faults.items()]
    return ContentCheck(len(kept), list(faults), None, named[:1])


def fingerprint_fault(
    ids: Sequence[int], fingerprints: Any, dataset: StoredDataset, steps: Sequence[Any]
) -> str | None:
    """Compares checksums of all ids and labels, and so covers each token of each epoch."""

    @cache
    def checksum(sample_id: int) -> int:
        return int(fingerprints_of(_stored(dataset.encoded(sample_id))[None])[0, 0])

    wrong = [
        n for n, got in zip(ids, fingerprints[:, 0].tolist(), strict=True) if got != checksum(n)
    ]
    if not wrong:
        return None
    return f"wrong ids or labels in {len(wrong):,} of {len(ids):,} examples (id {wrong[0]})"
