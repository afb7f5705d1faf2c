"""Compares the fingerprints of samples, also where a random step has changed some fields."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import pairwise

from loaderbench.analysis.job.evidence import Epoch, WorkerEvidence
from loaderbench.model.watching import Printed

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
    rows = [[each.fields for each in worker.prints] for worker in (one, other)]
    yield rows[0], rows[1]
    if one.used or other.used:
        columns = [zip(*each, strict=False) for each in rows]
        yield from zip(*columns, strict=False)


def give_one_order(one: WorkerEvidence, other: WorkerEvidence) -> bool:
    return any(have_one_order(a, b) for a, b in views(one, other))


def give_one_set(one: WorkerEvidence, other: WorkerEvidence) -> bool:
    """Whether all that they gave is known, is the same, and has hardly a repeat within either."""
    if any(not FEWEST_SAMPLES <= each.samples == len(each.prints) for each in (one, other)):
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
    if len(epochs) < 2:
        return None
    first = {each.key: each.fields for each in epochs[0].prints if each.key is not None}
    later: list[Printed] = [each for epoch in epochs[1:] for each in epoch.prints]
    changes = [each.fields != first[each.key] for each in later if each.key in first]
    return sum(changes) / len(changes) if len(changes) >= FEWEST_SAMPLES / 2 else None
