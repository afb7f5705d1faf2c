"""Ranks that all get the same samples.

Under `check` it is a fault if you give `--ranks`, or if your code shows that it has ranks.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from loaderbench.diagnosis.events import RANKS, RANKS_WITH_EQUAL_SEEDS
from loaderbench.diagnosis.evidence.epochs import Epoch
from loaderbench.diagnosis.evidence.likeness import fingerprints_in_common, repeat_each_other
from loaderbench.diagnosis.evidence.loaders import VALIDATION, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

_SHARE = (
    "Pass sampler=DistributedSampler(dataset), with one seed for all ranks and in place of "
    "shuffle=True. In a stream, take only this rank's share, as with files[rank::world_size]."
)
WHOLE_DATASET = Fault("Every rank gets the whole dataset, so an epoch repeats it on each.", _SHARE)
SAME_SAMPLES = Fault(
    "Every rank gets the same samples, so each comes twice or more in an epoch.",
    f"Give each data-parallel rank a share or a seed of its own. {_SHARE}",
)
WOULD_REPEAT = Fault(
    "With several ranks, each would get the whole dataset. That is no fault on one GPU, or under "
    "a framework that shares it out.",
    _SHARE,
)
BY_CHANCE = Fault(
    "Ranks differ only in their random numbers, so they must not all set one seed.",
    "Add the rank to the seed, or share out the files.",
)
OVERLAP = Fault("Two ranks get {count:,} of the same samples in one epoch.", _SHARE)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    epochs = list(zip(*map(loader.epochs, loader.ranks), strict=False))
    if not loader.ranks[1:] or not epochs or loader.role == VALIDATION:
        return
    start, firsts = loader.first.start, epochs[0]
    if not loader.is_stream:
        repeats = start.sampling.kind != "fixed" and not distinct_shares(firsts)
    else:  # only what holds in every epoch counts, since resampled shards may meet by chance
        pairs = [(a, a.first_worker, b.first_worker) for a, b, *_others in epochs]
        alone = loader.alone if job.experiment in (RANKS, RANKS_WITH_EQUAL_SEEDS) else None
        repeats = all(repeat_each_other(*each, alone) for each in pairs[: 1 if alone else None])
        if not repeats and not alone and (count := fingerprints_in_common(*pairs[0][1:])):
            yield OVERLAP.suspected(count=count)
    if not repeats:
        return
    if job.experiment == RANKS_WITH_EQUAL_SEEDS and not (firsts[0].is_whole or firsts[0].length):
        yield BY_CHANCE.suspected()
    elif job.may_have_one_rank:
        yield WOULD_REPEAT.suspected()
    else:
        fault = WHOLE_DATASET if _is_unaware(firsts[0]) else SAME_SAMPLES
        yield fault.found(not start.may_share_batches)


def distinct_shares(ranks: Sequence[Epoch]) -> Sequence[Epoch]:
    """The ranks' epochs that together should cover one dataset, or none if they repeat it."""
    first, replicas = ranks[0], {each.start.sampling.replica: each for each in ranks}
    sampling = first.start.sampling
    if first.start.may_share_batches and 1 < len(replicas) == sampling.replicas:
        return list(replicas.values())
    if sampling.replicas == 1 and len({each.dataset.identity for each in ranks}) > 1:
        return [first]  # each rank has a dataset of its own
    return [] if ranks[1:] and (_is_unaware(first) or _have_the_same_keys(ranks)) else ranks


def _is_unaware(epoch: Epoch) -> bool:
    return epoch.start.sampling.replicas == 1 and epoch.start.sampling.kind == "once"


def _have_the_same_keys(ranks: Sequence[Epoch]) -> bool:
    keys = [np.asarray(each.keys or (), np.int64) for each in ranks]
    if (count := min(map(len, keys))) < 2:
        return False
    if all(np.array_equal(keys[0][:count], each[:count]) for each in keys):
        return True
    sets = [np.unique(each) for each in keys]
    return len(sets[0]) == len(keys[0]) and all(np.array_equal(sets[0], each) for each in sets)
