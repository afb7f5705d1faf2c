"""Judges the shares that ranks got, against what one process gets alone."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from loaderbench.analysis.job.coverage import Use, coverage_findings
from loaderbench.model import faults
from loaderbench.model.diagnoses import RANKS, Diagnosis, Share
from loaderbench.model.faults import Finding
from loaderbench.workloads.streams import a_field_starts_alike, start_alike

FEWEST_ALIKE = 8


def judge_ranks(diagnosis: Diagnosis, shares: Sequence[Share], is_distributed: bool) -> None:
    """Adds the findings about ranks. `is_distributed` says that the loader is meant for several."""
    if failed := next((each for each in shares if each.error), None):
        who = "loaderbench's own probe" if failed.is_our_error else "your code"
        diagnosis.unproved[RANKS] = f"with {len(shares)} ranks, {who} raised {failed.error}"
        diagnosis.unproved[RANKS] += "; for a function, --ranks 1 leaves them out"
        diagnosis.is_incomplete = True
        diagnosis.has_crashed |= failed.is_our_error
        return
    alone, findings = diagnosis.share, []
    is_repeated = _repeat(alone, shares)
    if is_repeated and _differ_by_chance_alone(shares):
        findings.append(faults.RANKS_DIFFER_BY_CHANCE.suspected())
    elif is_repeated and shares[0].is_under_framework and shares[0].indices:
        diagnosis.notes.append("Ranks get the same samples until Lightning adds its sampler.")
    elif is_repeated and (is_distributed or any(each.knows_of_ranks for each in shares)):
        findings.append(faults.RANKS_REPEAT.found())
    elif is_repeated:
        findings.append(faults.RANKS_WOULD_REPEAT.suspected())
    elif overlap := _overlap(alone, shares):
        findings.append(faults.RANKS_OVERLAP.found(count=overlap))
    elif _have_whole_indices(shares):
        findings += coverage_findings(shares, Use(has_sibling=True))
    _conclude(diagnosis, shares, findings)


def judge_script_s_ranks(diagnosis: Diagnosis, shares: Sequence[Share]) -> None:
    """Adds the findings about the ranks that a script's own launcher started."""
    use = Use(shares[0].is_validation, shares[0].may_share_batches, has_sibling=True)
    findings: list[Finding] = []
    starts: list[Any] = [each.indices or [*map(tuple, each.prints)] for each in shares]
    if _have_whole_indices(shares):
        findings += coverage_findings(shares, use)
    elif not use.is_validation and start_alike(starts, FEWEST_ALIKE):
        findings.append(faults.RANKS_GET_THE_SAME.found(not use.may_share_batches))
    _conclude(diagnosis, shares, findings)


def _have_whole_indices(shares: Sequence[Share]) -> bool:
    return all(each.is_whole and each.indices for each in shares)


def _conclude(diagnosis: Diagnosis, shares: Sequence[Share], findings: list[Finding]) -> None:
    counts, are_known = _batch_counts(shares)
    if counts and not shares[0].is_validation:
        findings.append(faults.RANKS_UNEQUAL.found(counts=counts))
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
