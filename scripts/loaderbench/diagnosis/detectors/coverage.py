"""Samples that nobody got, or that came twice, by the samplers' indices over all ranks.

It is only a reminder if your own sampler may mean it, or the job is tensor-parallel.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from loaderbench.diagnosis.detectors.repeated_ranks import distinct_shares
from loaderbench.diagnosis.evidence.epochs import Epoch
from loaderbench.diagnosis.evidence.loaders import VALIDATION, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

SHARED_OUT_TWICE = Fault(
    "The data is shared out twice, so an epoch has only {got:,} of {length:,} samples, and nobody "
    "gets the rest.",
    "Leave out the DistributedSampler, since Accelerate's prepare() shares the loader out itself.",
)
RANKS_OVERLAP = Fault(
    "Ranks get {twice:,} of the same samples, and so miss others.",
    "Give DistributedSampler one seed for all ranks, and call set_epoch with one number on all.",
)
MISSED = Fault(
    "An epoch has only {got:,} of {length:,} samples, and nobody gets the rest.",
    "Make the sampler cover the dataset, and give it the true number of ranks. For validation, "
    "leave out drop_last.",
)
TWICE = Fault(
    "In one epoch, {twice:,} samples come twice or more, and {missed:,} of {length:,} never.",
    "Make the sampler give each index once, unless it draws with replacement on purpose.",
)
VALIDATION_PADDED = Fault(
    "Validation is padded: {twice:,} of its {length:,} samples come twice, which biases a metric "
    "that counts them.",
    "Drop the repeats before you average, as Accelerate's gather_for_metrics does, or give each "
    "rank range(rank, len(dataset), world_size) as its sampler.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    start = loader.first.start
    if start.sampling.kind not in ("once", "own") or job.ranks_seen < start.ranks:
        return
    epochs = [(ranks, _times_drawn(ranks)) for ranks in loader.whole_epochs()]
    epochs = [(ranks, times) for ranks, times in epochs if times is not None]
    repeats = len(epochs) > 1 and np.array_equal(epochs[0][1], epochs[1][1])
    for ranks, times in epochs:
        if finding := _finding(times, ranks, loader, job, repeats):
            yield finding
            return


def _times_drawn(ranks: Sequence[Epoch]) -> Any:
    if ranks[0].start.sampling.skipped:
        return None
    length, shares = ranks[0].dataset.length, distinct_shares(ranks)
    if not length or not shares or not all(each.keys for each in shares):
        return None
    keys = np.concatenate([np.asarray(each.keys, np.int64) for each in shares])
    return np.bincount(keys, minlength=length) if 0 <= keys.min() <= keys.max() < length else None


def _finding(
    times: Any, ranks: Sequence[Epoch], loader: Loader, job: Job, repeats: bool
) -> Finding | None:
    """`repeats` says that another epoch had the very same samples."""
    sampling, length, is_validation = ranks[0].start.sampling, len(times), loader.role == VALIDATION
    twice, missed = int((times > 1).sum()), int((times == 0).sum())
    facts = {"twice": twice, "missed": missed, "length": length, "got": length - missed}
    last_batches = len(ranks) * sampling.batch_size
    is_short = missed > (last_batches if sampling.drops_last and not is_validation else 0)
    is_promised = sampling.kind == "once"  # the user's own sampler may mean what it does
    # Another loader may get the rest, and `check` need not have been shown that one.
    has_sibling = job.experiment or any(
        e.first.dataset.length == length for e in job.others(loader)
    )
    if is_short and sampling.sharers > 1:
        return SHARED_OUT_TWICE.found(True, **facts)
    if twice > last_batches and is_promised:
        return RANKS_OVERLAP.found(True, **facts)
    if twice and is_short and not is_promised:
        return TWICE.found(repeats or is_validation, **facts)
    if is_short and (is_promised or not has_sibling):
        # A choice, as of all but each episode's last frames, is no tail and no rank's share.
        is_tail_or_share = not times[length - missed :].any() or missed >= 0.49 * length
        is_chosen = sampling.lists_its_indices or sampling.has_own_batching or not is_tail_or_share
        return MISSED.found(
            is_promised or (repeats and not is_chosen and not is_validation), **facts
        )
    if is_validation and 0 < twice <= last_batches:
        return VALIDATION_PADDED.found(is_promised and not sampling.can_drop_padding, **facts)
    return TWICE.suspected(**facts) if twice > last_batches else None
