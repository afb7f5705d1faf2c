"""What a trial says of an epoch of the full size.

There is no steady state if the epochs were cut off or had under 64 samples, or if their steady part
was under 0.2 s or a fifth of the epoch. The page cache is taken to hold three quarters of the
memory. A library's own cache is taken not to grow, unless it is declared to lie on the disk and
three quarters of the free disk would hold the full size. On the user's bucket, a cache is assumed.
"""

import math
from statistics import fmean
from typing import NamedTuple

from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.epoch_time import EpochTime
from loaderbench.model.paths import SMALL_SAMPLES
from loaderbench.model.trials import TrialRecord

IMAGENET_SAMPLES = 1_281_167
CACHEABLE_SHARE = 0.75  # of the memory, or of the free disk
SHORTEST_STEADY_S = 0.2
LEAST_STEADY_SHARE = 0.2  # of an epoch
FEWEST_WARM_BATCHES = 4

MEASURED, STEADY, UNCACHED, UNSEPARATED = "measured", "steady", "uncached", "no steady state"


class Projection(NamedTuple):
    full_samples: int
    samples_per_s: float
    steady_per_s: float | None
    fixed_s: float | None
    basis: str


def full_size(given: int, manifest: Manifest, selected: int | None = None) -> int:
    """The samples in a full epoch. `selected` of the measured ones pass a class filter."""
    if given or manifest.synthetic:
        return given or IMAGENET_SAMPLES
    whole = max(manifest.samples, (manifest.available or 0) - len(manifest.skipped))
    return round(whole * (selected or manifest.samples) / manifest.samples)


def project(
    record: TrialRecord, manifest: Manifest, loader: LoaderDeclaration, given: int
) -> Projection:
    full, samples = full_size(given, manifest, record.samples), record.epochs[-1].samples
    epoch_s = fmean(epoch.elapsed_s for epoch in record.later_epochs)
    steady_s = _steady_s(record, epoch_s)
    fixed_s = None if steady_s is None else epoch_s - steady_s
    scaled_s, basis = (epoch_s, UNSEPARATED) if steady_s is None else (steady_s, STEADY)
    if full == samples:
        basis = MEASURED
    elif full > samples and _outgrows_a_cache(record, manifest, loader, full):
        scaled_s += max(0, _cold_penalty_s(record, epoch_s, loader.compiles))
        basis = UNCACHED if basis == STEADY else f"{UNCACHED}, {basis}"
    rate = EpochTime(fixed_s or 0, scaled_s / samples).samples_per_s(full)
    return Projection(full, rate, None if steady_s is None else samples / scaled_s, fixed_s, basis)


def _steady_s(record: TrialRecord, epoch_s: float) -> float | None:
    """The part of an epoch that grows with its size: what it takes beyond a tiny epoch.

    Whole epochs are compared, so work that was queued during start-up is paid for.
    """
    spec, samples, small = record.spec, record.epochs[-1].samples, record.small_epochs_s
    if spec.warm_up_batches:  # a tiny epoch would end before they do
        steady_s = at_least_s = _after(record, spec.warm_up_batches, FEWEST_WARM_BATCHES)
    elif small and samples >= 4 * SMALL_SAMPLES:
        small_s = min(small[1:]) if record.epochs[1:] else small[0]
        steady_s = (epoch_s - small_s) * samples / (samples - SMALL_SAMPLES)
        # A cost that each batch has is in the tiny epoch too, where it would pass for a fixed one.
        at_least_s = _after(record, max(1, spec.workers), 1)
    else:
        return None
    if not at_least_s or steady_s < max(SHORTEST_STEADY_S, LEAST_STEADY_SHARE * epoch_s):
        return None
    return min(epoch_s, max(steady_s, at_least_s))


def _after(record: TrialRecord, skipped: int, fewest: int) -> float:
    """A later epoch's length at the pace after its first batches. 0 if too few follow them."""
    lengths = []
    for epoch in record.later_epochs:
        rank = max(epoch.ranks, key=lambda each: len(each.batch_sizes))
        if len(sizes := rank.batch_sizes[skipped:]) < fewest:
            return 0
        starts = rank.steps and rank.steps.starts_s
        spent_s = starts[-1] - starts[skipped - 1] if starts else sum(rank.batch_waits_s[skipped:])
        lengths.append(spent_s * sum(rank.batch_sizes) / sum(sizes))
    return fmean(lengths)


def _outgrows_a_cache(
    record: TrialRecord, manifest: Manifest, loader: LoaderDeclaration, full: int
) -> bool:
    storage, sample_bytes = record.spec.storage, manifest.bytes / manifest.samples
    if full * sample_bytes > CACHEABLE_SHARE * record.host.memory_gib * 2**30:
        return True
    first, last = record.epochs[0], record.epochs[-1]
    spared = [first.counters.get(k, 0) - last.counters.get(k, 0) for k in ("bytes", "read_bytes")]
    is_cached = max(*spared, last.cache_bytes) > last.samples * sample_bytes / 2
    is_uncounted = storage.kind == "s3" and record.spec.access == "direct"
    room = record.conditions.free_scratch_bytes if loader.caches_to_disk else 0
    return (is_cached or is_uncounted) and full * sample_bytes > CACHEABLE_SHARE * room


def _cold_penalty_s(record: TrialRecord, epoch_s: float, compiles: bool) -> float:
    """What the first epoch took beyond a later one, less what a job pays only once."""
    first, small = record.epochs[0], record.small_epochs_s
    if compiles:  # too long and too uneven to take from another process
        waits = [math.fsum(e.ranks[0].batch_waits_s[:1]) for e in (first, record.epochs[-1])]
        once_s = record.setup_s + waits[0] - waits[1]
    else:
        once_s = small[0] - min(small[1:]) if small else 0
    return first.elapsed_s - max(0, once_s) - epoch_s
