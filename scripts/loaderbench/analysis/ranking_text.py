"""The ranking that a run prints at its end."""

from collections.abc import Iterator, Sequence

from loaderbench.analysis import wording
from loaderbench.analysis.summary import contests, rated
from loaderbench.model.columns import LoaderRow, Rated, RatedLoader, RatedWrite, WriteRow
from loaderbench.model.tables import Tables

UNMEASURED_SHOWN = 20


def ranking_text(tables: Tables) -> str:
    rows: list[WriteRow | LoaderRow] = [*tables.studied_writes, *tables.summary]
    ranked: list[Sequence[RatedWrite | RatedLoader]] = [
        *contests(rated(rows, RatedWrite)),
        *contests(rated(rows, RatedLoader)),
    ]
    blocks = ["\n".join(_contest(contest)) for contest in ranked]
    if blocks:
        blocks.insert(0, "Samples per second, with 95% intervals; '=' marks a tie.")
    causes: dict[str, list[WriteRow | LoaderRow]] = {}
    for row in (each for each in rows if not isinstance(each, Rated)):
        causes.setdefault(f"{row.status}: {row.reason}", []).append(row)
    unmeasured = [
        f"  {wording.settings_label(first)} ({wording.contest_title(first)})"
        f"{f' and {len(others)} more' if others else ''}: {cause}"
        for cause, (first, *others) in causes.items()
    ]
    if unmeasured:
        more = ["  and more, in the report"] if len(unmeasured) > UNMEASURED_SHOWN else []
        blocks.append("\n".join(["Without a rate", *unmeasured[:UNMEASURED_SHOWN], *more]))
    blocks += map(wording.tuning_verdict, tables.tunings)
    if tables.claims:
        claims = (f"  {c.source}: {c.text}: {c.verdict}" for c in tables.claims)
        heading = "Published claims; the report lists our departures from their protocols"
        blocks.append("\n".join([heading, *claims]))
    if tables.cautions:
        blocks.append("\n".join(["Cautions", *(f"  {text}" for text in tables.cautions)]))
    return wording.printable("\n\n".join(blocks)) + "\n"


def _contest(rows: Sequence[RatedWrite | RatedLoader]) -> Iterator[str]:
    yield wording.contest_title(rows[0])
    labels = [wording.entry_label(row, rows) for row in rows]
    width = max(map(len, labels))
    for row, label in zip(rows, labels, strict=True):
        place, rate = wording.place_label(row, rows), wording.number(row.samples_per_s)
        yield f"  {place:<4}{label:<{width}} {rate:>9}  ({wording.interval(row)}){_remarks(row)}"


def _remarks(row: Rated) -> str:
    if not isinstance(row, RatedLoader):
        return ""
    used = row.accelerator_utilisation
    remarks = [
        "" if used is None else f"{used:.0%} utilisation, {row.device}",
        "weak shuffle" * row.weak_shuffle,
    ]
    return "".join(f"  {text}" for text in [*remarks, row.remarks] if text)
