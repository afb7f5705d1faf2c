"""How each recipe resumed, in a word and in a sentence."""

from collections.abc import Iterable, Sequence
from statistics import median

from loaderbench.model.columns import ResumeRow
from loaderbench.model.plain import canonical
from loaderbench.model.records import Status
from loaderbench.model.resuming import CHANGES, COMPLETE, EXACT, STOPS
from loaderbench.model.settings import choice_label, work_of
from loaderbench.system.text import duration

REORDERED, LOSSY = "reordered", "lossy"
FAULTS = (Status.INVALID, LOSSY, Status.FAILED, Status.TIMEOUT)
WORST_FIRST = (*FAULTS, Status.UNSUPPORTED, REORDERED, COMPLETE, EXACT)
_AS_LISTED = (EXACT, REORDERED, *FAULTS, Status.UNSUPPORTED)
CASES = (*(stop.name for stop in STOPS), *(f"other {change}" for change in CHANGES))
GROWS = 0.25  # of a replay's growth


def outcome_of(row: ResumeRow) -> str:
    if row.status != Status.OK:
        return row.status
    if row.lost or row.repeated:
        return LOSSY
    return REORDERED if row.same_order is False else row.finding or ""


def worst_of(rows: Iterable[ResumeRow]) -> ResumeRow:
    return min(
        rows, key=lambda r: (WORST_FIRST.index(outcome_of(r)), -(r.lost or 0) - (r.repeated or 0))
    )


def counts_of(row: ResumeRow) -> str:
    counts = {"lost": row.lost, "repeated": row.repeated}
    return ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)


class Resumed:
    """The restarts of one combination, over all its repetitions."""

    def __init__(self, rows: Sequence[ResumeRow]) -> None:
        self.rows, self.unchanged = rows, [row for row in rows if not row.change]
        self.worst = worst_of(self.unchanged)
        self.outcome = outcome_of(self.worst)

    def case(self, name: str) -> ResumeRow | None:
        """The worst repetition of one of CASES."""
        rows = [r for r in self.rows if name == (f"other {r.change}" if r.change else r.stop)]
        return worst_of(rows) if rows else None

    def faults(self) -> str:
        """Describes the recipe's faults, including those after a change of workers or ranks."""
        told = {"": self.worst}
        if self.outcome in (EXACT, REORDERED):
            told |= {
                f"with other {name}, ": row
                for name in CHANGES
                if (row := self.case(f"other {name}")) and outcome_of(row) in FAULTS
            }
        texts = [
            f"{when}{f'{counts_of(row)}: ' if counts_of(row) else ''}{row.reason}"
            for when, row in told.items()
            if row.reason
        ]
        return "; ".join(texts)

    def timing(self) -> str:
        if times := [row.resume_s for row in self.unchanged if row.resume_s]:
            growths = [row.growth for row in self.rows if row.growth is not None]
            trend = "the epoch is too short to show whether that grows"
            if growths:
                verb = "grows" if median(growths) > GROWS else "does not grow"
                trend = f"that {verb} with the position"
            return f"it resumes in up to {duration(max(times))}, and {trend}"
        replays = [row.replay_s for row in self.unchanged if row.replay_s]
        return f"a replay takes up to {duration(max(replays))}" if replays else ""

    def in_words(self) -> str:
        return "; ".join(filter(None, [self.faults(), self.timing()]))


def resume_studies(rows: Iterable[ResumeRow]) -> list[list[Resumed]]:
    """Groups the recipes that did the same work, with the best first."""
    groups: dict[str, dict[str, list[ResumeRow]]] = {}
    for row in rows:
        rivals = groups.setdefault(canonical([row.experiment, work_of(row)]), {})
        rivals.setdefault(choice_label(row), []).append(row)
    return [
        sorted(map(Resumed, each.values()), key=lambda r: _AS_LISTED.index(r.outcome))
        for each in groups.values()
    ]
