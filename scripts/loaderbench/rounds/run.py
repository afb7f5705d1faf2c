"""The stage of further rounds: trials of the contenders, until they are settled or time is up."""

import time
from pathlib import Path

from loaderbench.model.paths import OUTLINE
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import read_record, write_record
from loaderbench.model.settings import work_of
from loaderbench.model.tables import FurtherRounds, Outline, PlannedCombination
from loaderbench.process.importers import keeping_importers
from loaderbench.rounds.contest import Contest


def run_rounds(experiment: str, budget_s: float, limits: TimeLimits, output: Path) -> None:
    """Contests take turns, and no round begins that is not expected to end in time."""
    ends = time.monotonic() + budget_s
    outline = read_record(Outline, OUTLINE)
    groups: dict[str, list[PlannedCombination]] = {}
    for row in outline.combinations:
        if row.experiment == experiment and row.trials:
            groups.setdefault(work_of(row), []).append(row)
    playing = contests = [Contest(rows, outline.loaders, output.parent) for rows in groups.values()]
    with keeping_importers():
        while playing:
            playing = [each for each in playing if each.play_next(ends - time.monotonic(), limits)]
    write_record(output, FurtherRounds([row for each in contests for row in each.rows()]))
