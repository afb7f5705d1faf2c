"""The ranking that a run prints at its end."""

from collections.abc import Iterator, Sequence

from loaderbench.analysis import ingestion, wording
from loaderbench.analysis.summary import contests
from loaderbench.records import Record, Status

UNMEASURED_SHOWN = 20


def ranking_text(tables: Record) -> str:
    writes = [row for row in tables["ingestion"] if row["experiment"]]
    ranked = [*contests(writes, ingestion.CONTEST), *contests(tables["summary"])]
    blocks = ["\n".join(_contest(contest)) for contest in ranked]
    if blocks:
        blocks.insert(0, "Samples per second, with 95% intervals; '=' marks a tie.")
    unmeasured = [
        f"  {wording.settings_label(row)} ({wording.contest_title(row)}): "
        f"{row['status']}: {row['reason']}"
        for row in writes + tables["summary"]
        if row["status"] != Status.OK
    ]
    if unmeasured:
        more = ["  and more, in the report"] if len(unmeasured) > UNMEASURED_SHOWN else []
        blocks.append("\n".join(["Without a rate", *unmeasured[:UNMEASURED_SHOWN], *more]))
    blocks += map(wording.tuning_verdict, tables["tunings"])
    if tables["claims"]:
        claims = (f"  {c['source']}: {c['text']}: {c['verdict']}" for c in tables["claims"])
        heading = "Published claims; the report lists our departures from their protocols"
        blocks.append("\n".join([heading, *claims]))
    if tables["cautions"]:
        blocks.append("\n".join(["Cautions", *(f"  {text}" for text in tables["cautions"])]))
    return wording.printable("\n\n".join(blocks)) + "\n"


def _contest(rows: Sequence[Record]) -> Iterator[str]:
    yield wording.contest_title(rows[0])
    labels = [wording.entry_label(row, rows) for row in rows]
    width = max(map(len, labels))
    for row, label in zip(rows, labels, strict=True):
        rank, rate = wording.rank_label(row, rows), wording.number(row["samples_per_s"])
        yield f"  {rank:<4}{label:<{width}} {rate:>9}  ({wording.interval(row)}){_remarks(row)}"


def _remarks(row: Record) -> str:
    used = row.get("accelerator_utilisation")
    remarks = [] if used is None else [f"{used:.0%} utilisation, {row['device']}"]
    return "".join(f"  {text}" for text in remarks + ["weak shuffle"] * row.get("weak_shuffle", 0))
