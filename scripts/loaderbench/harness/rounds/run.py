"""The stage of further rounds: trials of the contenders, until they are settled or time is up."""

from pathlib import Path

from loaderbench.harness.process.importers import keeping_importers
from loaderbench.harness.rounds.contest import Contest
from loaderbench.harness.trial.further_rounds import play_until_settled
from loaderbench.model.paths import OUTLINE
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import read_record, write_record
from loaderbench.model.settings import work_of
from loaderbench.model.tables import FurtherRounds, Outline, PlannedCombination


def run_rounds(experiment: str, budget_s: float, limits: TimeLimits, output: Path) -> None:
    outline = read_record(Outline, OUTLINE)
    groups: dict[str, list[PlannedCombination]] = {}
    for row in outline.combinations:
        if row.experiment == experiment and row.trials:
            groups.setdefault(work_of(row), []).append(row)
    contests = [Contest(rows, outline.loaders, output.parent) for rows in groups.values()]
    with keeping_importers():
        play_until_settled(contests, budget_s, limits)
    write_record(output, FurtherRounds([row for each in contests for row in each.rows()]))
