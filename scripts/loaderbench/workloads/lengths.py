"""The places that samples fill in their batches, and what padding adds to those."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from loaderbench.model.store import Index
from loaderbench.model.trials import EpochNotes
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench_runtime.spec import LoadSpec


def lengths_in(index: Index, spec: LoadSpec) -> list[int]:
    """By id, as `LoadSpec.lengths` has them. Empty for a medium whose samples have no length."""
    if not medium_named(spec.medium).can(Capability.VARYING_LENGTH):
        return []
    return spec.lengths_of(zip(*index.extents.values(), strict=True), index.target)


def padding_share(epoch: Sequence[EpochNotes], index: Index, spec: LoadSpec) -> float | None:
    if not (lengths := lengths_in(index, spec)):
        return None
    fixed, places = spec.processing.padding(spec.steps), 0
    for rank in epoch:
        ids = iter(rank.ids)
        for size in rank.batch_sizes:
            places += size * (fixed[0] if fixed else max(lengths[n] for n in islice(ids, size)))
    return 1 - sum(lengths[n] for rank in epoch for n in rank.ids) / places


def usual_longest(lengths: Sequence[int], batch_size: int) -> float:
    """The mean length of the longest sample in a batch that is drawn at random."""
    ranked = np.sort(list(filter(None, lengths)))
    return float(ranked @ np.diff(np.linspace(0, 1, len(ranked) + 1) ** batch_size))
