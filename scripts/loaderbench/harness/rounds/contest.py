"""The combinations that did the same work, and their next round."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from loaderbench.analysis.verdict.resuming import resumes_exactly
from loaderbench.analysis.verdict.rule import Decision
from loaderbench.errors import UserError
from loaderbench.harness.process.host import describe_host
from loaderbench.harness.trial.further_rounds import Round, round_of
from loaderbench.harness.trial.series import Series
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.records import Status, file_digest, read_record
from loaderbench.model.tables import PlannedCombination
from loaderbench.model.trials import TrialRecord

MOST_WORKERS = 64


class Contest:
    def __init__(
        self,
        rows: Sequence[PlannedCombination],
        loaders: Mapping[str, LoaderDeclaration],
        folder: Path,
    ) -> None:
        self._loaders, self._folder, self._hardware = loaders, folder, describe_host().hardware_id
        self._members: list[tuple[PlannedCombination, Series]] = []
        for row in rows:
            self._admit(row, row.trials[0])

    def _admit(self, row: PlannedCombination, origin: Path) -> Series:
        """Adds a row, with its earlier rounds if the planned trial at `origin` was not
        run again.
        """
        first = read_record(TrialRecord, origin)
        if not first.inputs:
            raise UserError(f"{origin} is from an earlier release. Run with --forcerun trial.")
        folder = self._folder / row.folder / file_digest(origin)[:8]
        series = Series(replace(first.spec, workers=row.workers), first.inputs, folder)
        for path in row.trials:
            series.add(path)
        series.add_earlier_rounds()
        self._members.append((replace(row, trials=[origin]), series))
        return series

    def rows(self) -> list[PlannedCombination]:
        return [replace(row, trials=[*s.records]) for row, s in self._members if s.records]

    def everyone(self) -> list[Series]:
        return [series for _row, series in self._members]

    def next_round(self, is_overtime: bool) -> Round:
        rivals = [(row, series) for row, series in self._members if self._counts(series)]
        if not rivals:
            return Round([])
        entries = [s.entry(self._loaders[row.loader], row.full_samples) for row, s in rivals]
        for entry, (row, _series) in zip(entries, rivals, strict=True):
            entry.fails_to_resume = not resumes_exactly(row.resumes)
        decision = Decision(entries)
        playing = round_of(decision, [series for _row, series in rivals], is_overtime)
        if is_overtime or (starved := decision.starved_baseline()) is None:
            return playing
        if not (added := self._with_more_workers(*rivals[starved], entries[starved].busy_share)):
            return playing
        if added.records:  # from an earlier run, so the decision may be another now
            return self.next_round(is_overtime)
        seconds = entries[decision.choice].trial_s + entries[starved].trial_s
        return Round([rivals[decision.choice][1], added], seconds)

    def _counts(self, series: Series) -> bool:
        """A trial on other hardware would take the place of those that there are."""
        is_here = all(each.host.hardware_id == self._hardware for each in series.records.values())
        return is_here and series.has_status(Status.OK)

    def _with_more_workers(
        self, row: PlannedCombination, series: Series, busy_share: float
    ) -> Series | None:
        """Adds the row again with enough workers to keep the cores busy, but no more than
        batches.
        """
        filling = 2 ** math.ceil(math.log2(max(1, row.workers) / max(0.01, busy_share)))
        batches = len(next(iter(series.records.values())).epochs[0].ranks[0].batch_sizes)
        more = replace(row, workers=min(filling, batches, MOST_WORKERS), trials=[])
        if more.workers <= row.workers or any(more.folder == r.folder for r, _s in self._members):
            return None
        return self._admit(more, row.trials[0])
