"""What a restart did to the samples, and which fault that looks like."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from loaderbench.model.records import read_record
from loaderbench.model.resuming import COMPLETE, EXACT, Difference, ResumeRecord

Batches = Sequence[Sequence[int]]  # one rank's ids in one epoch
Ranks = Sequence[Batches]

FINDINGS = {
    EXACT: "",
    COMPLETE: "",
    "other order": "every sample came once, but not in the order of an uninterrupted run",
    "from the start": "the epoch began again",
    "ends at once": "nothing more came in that epoch",
    "off by a batch": "it went on one batch from where it had stopped",
    "dropped prefetch": "the batches that were next in line never came, as if the state counted "
    "those that were only prefetched",
    "lost buffer": "samples from all over the rest of the epoch never came, as if the state left "
    "out a shuffle buffer",
    "loses": "some samples never came",
    "repeats": "some samples came again",
    "loses and repeats": "some samples came again, and others never",
    "spoils the next epoch": "that epoch was whole, but the next was not",
}


def resumes_exactly(records: Iterable[Path]) -> bool:
    """Whether every restart was exact. It is true without records, since then nobody asked."""
    return all(read_record(ResumeRecord, path).is_exact for path in records)


def compare(expected: Sequence[Ranks], before: Ranks, after: Sequence[Ranks]) -> Difference:
    """Compares a restarted run with an uninterrupted one, from the interrupted epoch on."""
    same_ranks = len(before) == len(after[0])
    earlier = [before, *([] for _later in after[1:])]
    counts = [_lost_and_repeated(*each) for each in zip(expected, earlier, after, strict=True)]
    lost, repeated = map(sum, zip(*counts, strict=True))
    same_order = None
    if same_ranks:
        joined = [[*first, *rest] for first, rest in zip(before, after[0], strict=True)]
        same_order = _orders([joined, *after[1:]]) == _orders(expected)
    if not lost and not repeated:
        finding = {None: COMPLETE, True: EXACT, False: "other order"}[same_order]
    elif any(counts[0]):
        finding = _fault(expected[0], before, after[0], *counts[0])
    else:
        finding = "spoils the next epoch"
    return Difference(finding=finding, lost=lost, repeated=repeated, same_order=same_order)


def _ids(ranks: Ranks) -> list[int]:
    return [each for batches in ranks for batch in batches for each in batch]


def _orders(epochs: Sequence[Ranks]) -> list[list[list[int]]]:
    return [[_ids([batches]) for batches in ranks] for ranks in epochs]


def _lost_and_repeated(expected: Ranks, before: Ranks, after: Ranks) -> tuple[int, int]:
    """Counts lost and repeated samples, but not the repeats that make ranks equally long."""
    wanted, got = Counter(_ids(expected)), Counter(_ids(before) + _ids(after))
    lost, surplus = len(wanted.keys() - got.keys()), got.total() - len(got)
    padding = wanted.total() - len(wanted)
    if len(after) != len(expected) and len({len(_ids([each])) for each in after}) == 1:
        padding = -(len(wanted) - len(_ids(before))) % len(after)
    return lost, max(0, surplus - padding)


def _fault(expected: Ranks, before: Ranks, after: Ranks, lost: int, repeated: int) -> str:
    seen, came, stop = set(_ids(before)), set(_ids(after)), len(before[0])
    if not came:
        return "ends at once"
    if seen <= came and not lost:
        return "from the start"
    if len(before) == len(after) and seen == set(_ids([each[:stop] for each in expected])):
        start = _start_of(came, expected)
        if start == stop - 1 or (start or 0) > stop:
            return "off by a batch" if start in (stop - 1, stop + 1) else "dropped prefetch"
        if not repeated:
            return "lost buffer"
    return "loses and repeats" if lost and repeated else "loses" if lost else "repeats"


def _start_of(came: set[int], expected: Ranks) -> int | None:
    """The batch from which on the uninterrupted run gave just these samples, if there is one."""
    rest: set[int] = set()
    for start in reversed(range(max(map(len, expected)))):
        rest.update(_ids([each[start : start + 1] for each in expected]))
        if len(rest) >= len(came):
            return start if rest == came else None
    return None
