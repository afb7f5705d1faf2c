"""The limit on unusable images."""

from collections import Counter

from loaderbench.errors import UserError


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
