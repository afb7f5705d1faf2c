"""From repetitions to one row, placed among the rows that did the same work."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeVar

from loaderbench.analysis.statistics import estimate
from loaderbench.analysis.verdict.comparison import Comparison, Estimate
from loaderbench.model.columns import Rated, RatedLoader, Result, columns_of
from loaderbench.model.plain import canonical
from loaderbench.model.records import Status
from loaderbench.model.settings import work_of

Row = TypeVar("Row", bound=Result)
RatedRow = TypeVar("RatedRow", bound=Rated)


def on_newest_hardware(repetitions: Sequence[Row]) -> list[Row]:
    newest = max(repetitions, key=lambda each: each.started or "")
    return [each for each in repetitions if each.hardware == newest.hardware]


def pool(repetitions: Sequence[Row]) -> Row:
    """Combines repetitions as each column prescribes.

    One bad repetition gives the row its status.
    """
    pooled = on_newest_hardware(repetitions)
    row = replace(min(pooled, key=lambda each: list(Status).index(each.status)))
    if (alike := sum(each.status == row.status for each in pooled)) < len(pooled):
        row.reason = f"in {alike} of {len(pooled)} repetitions: {row.reason}"
    row.repetitions, row.repetitions_elsewhere = len(pooled), len(repetitions) - len(pooled)
    row.log = None if row.status in (Status.OK, Status.UNSUPPORTED) else row.log
    for name, column in columns_of(type(row)).items():
        known = [value for each in pooled if (value := getattr(each, name)) is not None]
        if column.pool and known:
            setattr(row, name, column.pool(known))
    if isinstance(row, Rated):
        row.rates = [each.samples_per_s for each in pooled if isinstance(each, Rated)]
        row.samples_per_s, row.samples_per_s_low, row.samples_per_s_high = estimate(row.rates)
    return row


def rated(rows: Iterable[Result], kind: type[RatedRow]) -> list[RatedRow]:
    return [row for row in rows if isinstance(row, kind)]


def contests(rows: Iterable[RatedRow], *free: str) -> list[list[RatedRow]]:
    """The rows that compete, fastest first. They may also differ in the `free` settings."""
    groups: dict[str, list[RatedRow]] = {}
    for row in rows:
        work = canonical([row.experiment, row.hardware, work_of(row, *free)])
        groups.setdefault(work, []).append(row)
    return [sorted(group, key=lambda row: -ranked_rate(row).value) for group in groups.values()]


def ranked_rate(row: Rated) -> Estimate:
    if isinstance(row, RatedLoader):
        return Estimate(
            row.projected_samples_per_s,
            row.projected_samples_per_s_low,
            row.projected_samples_per_s_high,
        )
    return Estimate(row.samples_per_s, row.samples_per_s_low, row.samples_per_s_high)


def rates_by_round(row: Rated) -> dict[str, float]:
    """The rates that are ranked, by round. Writes have no rounds."""
    if isinstance(row, RatedLoader):
        return row.entry.rates
    return {f"{id(row)}/{number}": rate for number, rate in enumerate(row.rates)}


def add_places(rows: Iterable[Result]) -> None:
    for contest in contests(rated(rows, Rated)):
        found = Comparison(list(map(rates_by_round, contest)))
        for number, (row, place) in enumerate(zip(contest, found.places(), strict=True)):
            row.rank = place
            if isinstance(row, RatedLoader):
                level = found.level(number)
                if not found.is_linked(number):
                    level = estimate(list(row.entry.rates.values()))
                row.projected_samples_per_s = level.value
                row.projected_samples_per_s_low, row.projected_samples_per_s_high = level[1:]
