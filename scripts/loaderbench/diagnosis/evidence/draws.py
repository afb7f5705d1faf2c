"""Compares the random numbers that workers drew."""

from collections.abc import Sequence

from loaderbench.diagnosis.evidence.epochs import Epoch, WorkerEvidence
from loaderbench.diagnosis.evidence.likeness import (
    changed_share,
    changed_share_within,
    keep_one_order,
)

FEWEST_CHANGED = 0.3  # of the samples that come twice, to show a generator that cannot be found


def has_no_random_step(epochs: Sequence[Epoch]) -> bool:
    """A pipeline may draw for steps that always come, and then its samples do not vary."""
    if changed_share_within(epochs[0]) == 0:
        return True
    return changed_share(epochs) == 0 and not keep_one_order(epochs)


def same_draws(epoch: Epoch, other: WorkerEvidence) -> str:
    """Names the generators that went through the same states in its first worker and another."""
    one = epoch.first_worker
    names = sorted(
        name
        for name in one.used & other.used - one.reseeded
        if all(
            a.after[name] == b.after[name] for a, b in zip(one.probes, other.probes, strict=False)
        )
        and one.probes[0].after[name] != one.probes[1].after[name]
    )
    if names:
        return f"`{min(names, key=len)}`" + (f" and {len(names) - 1} more" if names[1:] else "")
    varies = (changed_share_within(epoch) or 0) > FEWEST_CHANGED and not one.changed_in_place
    return "a generator" if varies and one.fingerprints == other.fingerprints else ""
