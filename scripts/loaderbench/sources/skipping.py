"""The limit on unusable images."""

import math
from collections import Counter

from loaderbench.errors import UserError
from loaderbench.model.understood import Doubt

TOO_LONG = "too long"  # of an example, which has a doubt of its own


def check_skipped(unusable: list[tuple[str, str]], considered: int, share: float) -> None:
    # One bad file in a handful is no reason to stop, unless the user allows none.
    if len(unusable) <= max(share * considered, 1 if share else 0):
        return
    commonest = Counter(reason for _name, reason in unusable).most_common(1)[0][0]
    example = next(name for name, reason in unusable if reason == commonest)
    raise UserError(
        f"at least {len(unusable):,} of {considered:,} samples are unusable, which is past "
        f"max_skipped ({share:.0%}). For example {example}: {commonest}. "
        "Mend the source, or raise this dataset's max_skipped."
    )


def doubts_about_skipped(skipped: list[tuple[str, str]], kept: int, share: float) -> list[Doubt]:
    """A doubt if more samples are left out than the user has allowed."""
    skipped = [each for each in skipped if not each[1].startswith(TOO_LONG)]
    total = kept + len(skipped)
    if len(skipped) <= share * total + 1e-9:
        return []
    (name, reason), enough = min(skipped), math.ceil(1000 * len(skipped) / total) / 1000
    return [
        Doubt(
            f"{len(skipped):,} of {total:,} samples would be skipped, such as {name}: {reason}. "
            f"Mend the source, or allow that with `max_skipped: {enough:g}`."
        )
    ]
