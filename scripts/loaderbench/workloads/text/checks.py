"""Compares every sequence that a loader delivered with the stored one."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.comparing import wrong_form
from loaderbench.workloads.contract import Kept
from loaderbench.workloads.fingerprints import fingerprints_of
from loaderbench_runtime.spec import LoadSpec
from loaderbench_runtime.text.ids import ids_in


def obstacle(spec: LoadSpec) -> str | None:
    return None


def samples_to_keep(spec: LoadSpec) -> int:
    return 16


def form_fault(dtype: str, shape: list[int], sizes: Any, steps: Sequence[Any]) -> str | None:
    return wrong_form(dtype, shape, "torch.int64", [steps[0].length])


def target_holds(delivered: Any, stored: Any, size: tuple[int, int], steps: Sequence[Any]) -> bool:
    return bool(delivered == size[0])


def _wanted(encoded: bytes, steps: Sequence[Any]) -> Any:
    ids = ids_in(encoded)
    return np.pad(ids, (0, steps[0].length - len(ids)))


def check_content(kept: Sequence[Kept], steps: Sequence[Any]) -> ContentCheck:
    wrong = [e.id for e in kept if not np.array_equal(e.delivered, _wanted(e.encoded, steps))]
    count = f"{len(wrong)} of {len(kept)} sequences compared with the stored ones"
    return ContentCheck(
        len(kept), wrong, None, [f"wrong tokens in {count} (id {n})" for n in wrong[:1]]
    )


def fingerprint_fault(
    ids: Sequence[int], fingerprints: Any, dataset: StoredDataset, steps: Sequence[Any]
) -> str | None:
    """Compares checksums of all tokens, and so covers each token of each epoch."""

    @cache
    def checksum(sample_id: int, modulus: int = 2**32) -> int:
        return int(
            fingerprints_of(_wanted(dataset.encoded(sample_id), steps)[None] % modulus)[0, 0]
        )

    found = fingerprints[:, 0].tolist()
    if not (wrong := [(n, got) for n, got in zip(ids, found, strict=True) if got != checksum(n)]):
        return None
    sample_id, got = wrong[0]
    has_wrapped = got == checksum(sample_id, 2**16)
    cause = ", whose ids past 65,535 have wrapped round" if has_wrapped else ""
    return f"wrong tokens in {len(wrong):,} of {len(ids):,} sequences (id {sample_id}{cause})"
