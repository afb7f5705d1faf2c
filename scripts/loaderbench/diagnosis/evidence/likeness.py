"""Compares the fingerprints of samples, also where a random step has changed some fields."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from loaderbench.diagnosis.events import Fingerprint
from loaderbench.diagnosis.evidence.epochs import Epoch, WorkerEvidence

FEWEST_SAMPLES = 16
Values = Sequence[Hashable]


def have_one_order(one: Values, other: Values) -> bool:
    """Whether they start alike, in a way that classes which merely take turns would not."""
    count = min(len(one), len(other))
    start = list(one[:count])
    kinds = len(set(start))
    is_telling = kinds > 0.9 * count or len(set(pairwise(start))) > 1.5 * kinds
    return count >= FEWEST_SAMPLES and is_telling and start == list(other[:count])


def views(one: WorkerEvidence, other: WorkerEvidence) -> Iterator[tuple[Values, Values]]:
    """Yields whole samples, and then each field alone if random numbers were drawn."""
    rows = [[each.fields for each in worker.fingerprints] for worker in (one, other)]
    yield rows[0], rows[1]
    if one.used or other.used:
        columns = [zip(*each, strict=False) for each in rows]
        yield from zip(*columns, strict=False)


def give_one_order(one: WorkerEvidence, other: WorkerEvidence) -> bool:
    return any(have_one_order(a, b) for a, b in views(one, other))


def give_one_set(one: WorkerEvidence, other: WorkerEvidence) -> bool:
    """Whether all that they gave is known, is the same, and has hardly a repeat within either."""
    if any(not FEWEST_SAMPLES <= each.samples == len(each.fingerprints) for each in (one, other)):
        return False
    return any(len(set(a) & set(b)) > 0.9 * max(len(a), len(b)) for a, b in views(one, other))


def unique_in_common(one: Values, other: Values) -> int:
    """Counts the values in both, unless repeats within each are common enough to explain them."""
    sets = set(one), set(other)
    common = len(sets[0] & sets[1])
    pairs = sum(len(each) ** 2 / 2 for each in (one, other))
    repeats = len(one) + len(other) - len(sets[0]) - len(sets[1])
    by_chance = repeats / pairs * len(one) * len(other) if pairs else 0
    return common if common > 4 * by_chance + 2 else 0


def changed_share(epochs: Sequence[Epoch]) -> float | None:
    """The share of samples that came back otherwise in a later epoch, if enough came back."""
    firsts = [{each.key: each for each in epoch.fingerprints[::-1]} for epoch in epochs]
    return _changed_share([each for first in firsts for each in first.values()])


def changed_share_within(epoch: Epoch) -> float | None:
    """The same for samples that one worker gave twice in an epoch."""
    return _changed_share(epoch.first_worker.fingerprints)


def _changed_share(fingerprints: Sequence[Fingerprint]) -> float | None:
    first, changes = dict[tuple[int, bool], Fingerprint](), []
    for each in fingerprints:
        if (
            each.key is not None
            and (earlier := first.setdefault((each.key, each.is_rounded), each)) is not each
        ):
            changes.append(each.fields != earlier.fields)
    return sum(changes) / len(changes) if len(changes) >= FEWEST_SAMPLES / 2 else None


def keep_one_order(epochs: Sequence[Epoch]) -> bool:
    """A short run before the real one, as to find a learning rate, may rightly start alike."""
    if len({each.batches for each in epochs}) == len(epochs):
        return False
    return all(
        have_one_order(one.keys[:4096], other.keys[:4096])
        if one.keys and other.keys
        else give_one_order(one.first_worker, other.first_worker)
        for one, other in pairwise(epochs)
    )


def repeat_each_other(
    epoch: Epoch, one: WorkerEvidence, other: WorkerEvidence, alone: Epoch | None
) -> bool:
    """Whether two readers of a stream gave the same samples.

    Real duplicates can make two true shares alike, but not like the stream of a reader `alone`.
    """
    if not alone:
        return give_one_order(one, other) or (epoch.is_whole and give_one_set(one, other))
    lone = alone.first_worker
    if not (alone.is_whole and epoch.is_whole):
        return _start_alike(one, other) and _start_alike(lone, one)
    have_one_set = any(len(set(a)) > 1 and Counter(a) == Counter(b) for a, b in views(one, other))
    return lone.samples == one.samples and (have_one_set or _start_alike(one, other))


def _start_alike(one: WorkerEvidence, other: WorkerEvidence) -> bool:
    starts = ([*zip(a, b, strict=False)] for a, b in views(one, other))
    return any(len(set(each)) > 1 and all(a == b for a, b in each) for each in starts)


def fingerprints_in_common(one: WorkerEvidence, other: WorkerEvidence) -> int:
    return unique_in_common(*([each.fields for each in w.fingerprints] for w in (one, other)))
