"""Judges the shares that ranks got, against what one process gets alone."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from loaderbench.model.diagnoses import RANKS, Diagnosis, Finding, Share
from loaderbench.workloads.streams import a_field_starts_alike, start_alike

_SHARE_OUT = (
    "Pass sampler=DistributedSampler(dataset), with one seed for all ranks and in place of "
    "shuffle=True. In a stream, take only this rank's share, as with files[rank::world_size]."
)


def judge_ranks(diagnosis: Diagnosis, shares: Sequence[Share], is_distributed: bool) -> None:
    """Adds the findings about ranks. `is_distributed` says that the loader is meant for several."""
    if failed := next((each for each in shares if each.error), None):
        who = "loaderbench's own probe" if failed.is_our_error else "your code"
        diagnosis.unproved[RANKS] = f"with {len(shares)} ranks, {who} raised {failed.error}"
        diagnosis.is_incomplete = True
        diagnosis.has_crashed |= failed.is_our_error
        return
    alone, findings = diagnosis.share, []
    is_repeated = _repeat(alone, shares)
    if is_repeated and _differ_by_chance_alone(shares):
        text = "Ranks differ only in their random numbers, so they must not all set one seed."
        findings.append(Finding(False, text, "Add the rank to the seed, or share out the files."))
    elif is_repeated:
        if is_distributed or any(each.knows_of_ranks for each in shares):
            text = "Every rank gets the whole dataset, so an epoch repeats it on each."
            findings.append(Finding(True, text, _SHARE_OUT))
        else:
            text = (
                "With several ranks, each would get the whole dataset. That is no fault on one "
                "GPU, or under a framework that shares it out; --ranks 2 makes it one."
            )
            findings.append(Finding(False, text, _SHARE_OUT))
    elif overlap := _overlap(alone, shares):
        text = f"Ranks get {overlap:,} of the same samples, and so miss others."
        findings.append(Finding(True, text, _SHARE_OUT))
    counts, are_known = _batch_counts(shares)
    if counts:
        text = f"Ranks get unequal numbers of batches ({counts}), which hangs a plain DDP loop."
        cure = "Give each rank as many samples, as DistributedSampler does, or use DDP's join()."
        findings.append(Finding(True, text, cure))
    diagnosis.findings += findings
    if findings or (are_known and any(each.batches for each in shares)):
        diagnosis.proved(RANKS)
    else:
        diagnosis.unproved[RANKS] = (
            "their epochs did not end in the time, so their counts are unknown"
        )


def _is_comparable(alone: Share, shares: Sequence[Share]) -> bool:
    """Whether all shares are indices into the same dataset, drawn without replacement."""
    return all(
        each.indices
        and each.dataset_length == alone.dataset_length
        and len(set(each.indices)) == len(each.indices)
        for each in (alone, *shares)
    )


def _repeat(alone: Share, shares: Sequence[Share]) -> bool:
    everyone = [alone, *shares]
    if all(each.is_whole for each in everyone) and len({each.samples for each in everyone}) > 1:
        return False
    if _is_comparable(alone, shares) and all(each.is_whole for each in everyone):
        return _overlap(alone, shares) > len(alone.indices or []) / 2
    same_dataset = all(each.dataset_length == alone.dataset_length for each in shares)
    starts: list[Any] = [each.indices or [*map(tuple, each.prints)] for each in everyone]
    return same_dataset and start_alike(starts)


def _differ_by_chance_alone(shares: Sequence[Share]) -> bool:
    """Whether ranks sample without end, so that with other seeds not even their labels
    are alike.
    """
    if any(each.is_whole or each.indices for each in shares):
        return False
    return not a_field_starts_alike([each.prints_with_own_seed for each in shares])


def _overlap(alone: Share, shares: Sequence[Share]) -> int:
    """Counts the samples that two ranks share, if those are more than padding explains."""
    if not _is_comparable(alone, shares):
        return 0
    sets = [set(each.indices or []) for each in shares]
    most = max(len(one & other) for one, other in combinations(sets, 2))
    batch = max(each.samples // max(1, each.batches) + 1 for each in shares)
    return most if most > min(len(shares) * batch, len(sets[0]) / 4) and most >= len(shares) else 0


def _batch_counts(shares: Sequence[Share]) -> tuple[str, bool]:
    """Describes the ranks' batch counts if they differ, and says whether they are known."""
    whole = [each.batches for each in shares if each.is_whole]
    if whole and max(each.batches for each in shares) > min(whole):
        return ", ".join(f"{'' if e.is_whole else 'over '}{e.batches:,}" for e in shares), True
    lengths = [each.length for each in shares if each.length is not None]
    if len(whole) < len(shares) and len(set(lengths)) > 1:
        return ", ".join(f"{each:,}" for each in lengths) + " by len()", True
    return "", len(whole) == len(shares)
