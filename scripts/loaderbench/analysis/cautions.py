"""What to distrust in a run, each with its remedy."""

from collections.abc import Callable, Sequence

from loaderbench.records import Record, Status

WIDE_INTERVAL = 1.5  # upper end over lower end
FOREIGN_CORES = 0.2
SHORT_EPOCH_S = 2.0

_CHECKS: list[tuple[Callable[[Record], object], str]] = [
    (
        lambda row: row["repetitions"] == 1,
        "have one repetition, so no interval, and no difference counts as real. Raise "
        "`repetitions`.",
    ),
    (
        lambda row: (
            row["repetitions"] > 1
            and row["samples_per_s_high"] > WIDE_INTERVAL * row["samples_per_s_low"]
        ),
        "have a wide interval. Raise `repetitions`, and keep the machine otherwise idle.",
    ),
    (
        lambda row: row["foreign_cores"] > FOREIGN_CORES,
        f"ran while other programs used over {FOREIGN_CORES} cores. Use an idle machine.",
    ),
    (
        lambda row: row["epoch_s"] < SHORT_EPOCH_S,
        f"have epochs under {SHORT_EPOCH_S:g} s, in which starting the workers weighs more than "
        "in real training. Raise `samples`.",
    ),
    (
        lambda row: row["epochs"] == 1,
        "ran one epoch, so their rate includes set-up and a cold cache. Raise `epochs`.",
    ),
    (
        lambda row: not row["cold_start"],
        "could not be shown to start with a cold page cache. Read their first epoch as warm, or "
        "work on a disk that is not a tmpfs.",
    ),
    (
        lambda row: row["repetitions_elsewhere"],
        "have repetitions from other hardware, which are in trials.csv and left out here.",
    ),
]


def cautions(summary: Sequence[Record]) -> list[str]:
    rows = [row for row in summary if row["status"] == Status.OK]
    counts = [(sum(bool(applies(row)) for row in rows), text) for applies, text in _CHECKS]
    return [f"{count} of {len(rows)} results {text}" for count, text in counts if count]
