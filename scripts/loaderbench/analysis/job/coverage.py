"""Whether the ranks of one epoch together got each sample once, by their samplers' indices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from loaderbench.model import faults
from loaderbench.model.diagnoses import Share
from loaderbench.model.faults import Finding


@dataclass
class Use:
    """What is known of a loader's use, beyond one epoch's indices."""

    is_validation: bool = False
    may_share_batches: bool = False  # as tensor-parallel ranks do
    repeats: bool = False  # another epoch had the very same samples
    has_sibling: bool = False  # another loader reads this dataset, and may get the rest


def coverage_findings(shares: Sequence[Share], use: Use) -> Iterator[Finding]:
    sampling, length = shares[0].sampling, shares[0].dataset_length
    keys = [np.asarray(each.indices, np.int64) for each in shares]
    if not length or any(each.size and not 0 <= each.min() <= each.max() < length for each in keys):
        return
    replicas = {share.sampling.replica: each for share, each in zip(shares, keys, strict=True)}
    if use.may_share_batches and 1 < len(replicas) == sampling.replicas:
        keys = list(replicas.values())
    elif len(keys) > 1 and sampling.replicas == 1 and len({s.identity for s in shares}) > 1:
        keys = keys[:1]  # each rank has a dataset of its own
    elif len(keys) > 1:
        is_unaware = sampling.replicas == 1 and sampling.kind == "once"
        if is_unaware or _are_the_same(keys):
            fault = faults.RANKS_REPEAT if is_unaware else faults.RANKS_GET_THE_SAME
            if not use.is_validation:
                yield fault.found(not use.may_share_batches)
            return
    if sampling.kind != "choice":
        yield from _count_findings(np.bincount(np.concatenate(keys), minlength=length), shares, use)


def _are_the_same(keys: list[Any]) -> bool:
    if all(np.array_equal(keys[0], each) for each in keys):
        return len(keys[0]) > 1
    sets = [np.unique(each) for each in keys]
    return len(sets[0]) == len(keys[0]) and all(np.array_equal(sets[0], each) for each in sets)


def _count_findings(counts: Any, shares: Sequence[Share], use: Use) -> Iterator[Finding]:
    sampling, ranks, length = shares[0].sampling, len(shares), len(counts)
    twice, missed = int((counts > 1).sum()), int((counts == 0).sum())
    facts = {"twice": twice, "missed": missed, "length": length, "got": length - missed}
    last_batches = ranks * sampling.batch_size
    is_short = missed > (last_batches if sampling.drops_last and not use.is_validation else 0)
    is_promised = sampling.kind == "once"  # the user's own sampler may mean what it does
    if is_short and sampling.sharers > 1:
        yield faults.SHARED_OUT_TWICE.found(True, **facts)
    elif twice > last_batches and is_promised:
        yield faults.RANKS_OVERLAP.found(count=twice)
    elif twice and is_short and not is_promised:
        yield faults.SAMPLES_TWICE.found(use.repeats or use.is_validation, **facts)
    elif is_short and (is_promised or not use.has_sibling):
        is_lasting = use.repeats and not sampling.has_own_batching and not use.is_validation
        yield faults.SAMPLES_MISSED.found(is_promised or is_lasting, **facts)
    elif use.is_validation and 0 < twice <= last_batches:
        yield faults.VALIDATION_PADDED.found(is_promised and not sampling.can_drop_padding, **facts)
    elif twice > last_batches:
        yield faults.SAMPLES_TWICE.suspected(**facts)
