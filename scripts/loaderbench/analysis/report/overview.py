"""The whole study at a glance: each library in each case, or why it has no rate there."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from loaderbench.analysis import wording
from loaderbench.analysis.summary import ranked_rate, rated
from loaderbench.model.columns import LoaderRow, Rated, WriteRow
from loaderbench.model.records import Status
from loaderbench.model.settings import work_of
from loaderbench.model.tables import Tables

Row = LoaderRow | WriteRow


class Bar(NamedTuple):
    """A library's best row with one recipe, or the row that says why it has none."""

    row: Row
    name: str
    rate: float | None
    share: float  # of the case's best rate
    note: str


class Case(NamedTuple):
    title: str
    bars: dict[str, list[Bar]]  # by loader


def readers_of(format_name: str, tables: Tables) -> list[str]:
    return [name for name, loader in tables.loaders.items() if loader.format == format_name]


def overview(tables: Tables) -> list[Case]:
    """A loader that copies first stands in the case of its storage, and its bar says so."""
    groups: dict[tuple[str, str], list[Row]] = {}
    rows: list[Row] = [*tables.summary, *tables.studied_writes]
    for row in rows:
        groups.setdefault((row.experiment, work_of(row, "access")), []).append(row)
    return [_case(each, tables) for each in groups.values()] if tables.summary else []


def _case(rows: Sequence[Row], tables: Tables) -> Case:
    best = max((ranked_rate(row).value for row in rated(rows, Rated)), default=1)
    by_loader: dict[str, list[Row]] = {}
    for row in rows:
        for name in [row.loader] if isinstance(row, LoaderRow) else readers_of(row.format, tables):
            by_loader.setdefault(name, []).append(row)
    first = replace(rows[0], access="direct") if isinstance(rows[0], LoaderRow) else rows[0]
    bars = {name: list(_bars(own, best)) for name, own in by_loader.items()}
    title = wording.contest_title(first).removeprefix("The dataset ")
    return Case(title.replace(f", {wording.TRANSFORMS['train']}", ""), bars)


def _bars(rows: Sequence[Row], best: float) -> Iterator[Bar]:
    by_name: dict[str, list[Row]] = {}
    for row in rows:
        by_name.setdefault(row.recipe if isinstance(row, LoaderRow) else "write", []).append(row)
    for name, alike in by_name.items():
        measured = [each for each in alike if isinstance(each, Rated)]
        worst = min(alike, key=lambda each: list(Status).index(each.status))
        if measured:
            fastest = max(measured, key=lambda each: ranked_rate(each).value)
            rate = ranked_rate(fastest).value
            yield Bar(fastest, name, rate, rate / best, _note(fastest))
        # A fault stays in sight, though other settings ran.
        if not measured or worst.status not in (Status.OK, Status.UNSUPPORTED):
            yield Bar(worst, name, None, 0, worst.reason)


def _note(row: Row) -> str:
    if isinstance(row, WriteRow):
        return row.format
    notes = {
        "copied first": row.access == "copy",
        wording.reencoded_note(row): row.reencoded_files,
        "weak shuffle": getattr(row, "weak_shuffle", False),
    }
    return ", ".join(filter(notes.get, notes))
