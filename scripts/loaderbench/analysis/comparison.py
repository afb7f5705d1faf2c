"""Two runs side by side: the ratio of each row that both have, and what changed around them."""

from collections.abc import Iterator
from typing import NamedTuple

from loaderbench.analysis import wording
from loaderbench.analysis.statistics import ratio
from loaderbench.analysis.verdict.comparison import CONFIDENCE, Estimate
from loaderbench.model.columns import LoaderRow, Rated, WriteRow
from loaderbench.model.plain import canonical
from loaderbench.model.settings import values_of
from loaderbench.model.tables import Tables

Row = LoaderRow | WriteRow
REGRESSION = "regression"


class Pair(NamedTuple):
    title: str
    label: str
    ratio: Estimate | None  # new over old, if both are `ok`
    remark: str


def pairs(old: Tables, new: Tables) -> list[Pair]:
    """A slowdown counts at 5% over all rows together, or many rows would always show one."""
    before, after = rows_of(old), rows_of(new)
    shared = [(before[key], row) for key, row in after.items() if key in before]
    rated = sum(isinstance(a, Rated) and isinstance(b, Rated) for a, b in shared)
    confidence = 1 - 2 * (1 - CONFIDENCE) / max(2, rated)  # only one end raises an alarm
    return [_pair(a, b, confidence) for a, b in shared]


def rows_of(tables: Tables) -> dict[str, Row]:
    """A run's distinct rows.

    Of experiments that share trials, the one with the most trials counts.
    """
    rows: list[Row] = [*tables.summary, *tables.studied_writes]
    fullest: dict[str, Row] = {}
    for row in rows:
        same = canonical(values_of(row))
        if row.repetitions >= fullest.get(same, row).repetitions:
            fullest[same] = row
    return fullest


def _pair(old: Row, new: Row, confidence: float) -> Pair:
    names = wording.contest_title(new), wording.settings_label(new)
    if not isinstance(old, Rated):
        return Pair(*names, None, f"{new.status}, was {old.status}")
    if not isinstance(new, Rated):
        return Pair(*names, None, f"{REGRESSION}: {new.status}, was ok: {new.reason}")
    found = ratio(new.rates, old.rates)
    if found.low is None or found.high is None:
        remark = "one repetition, so its noise is unknown"
    elif (ratio(new.rates, old.rates, confidence).high or 1) < 1:
        remark = REGRESSION
    elif found.high < 1:
        remark = "slower, which among this many rows may be chance"
    else:
        remark = "faster" if found.low > 1 else "within noise"
    return Pair(*names, found, remark)


def changes(old: Tables, new: Tables) -> list[str]:
    before, after = dict(_set_up(old)), dict(_set_up(new))
    return [
        f"{name}: {before[name]} -> {value}"
        for name, value in after.items()
        if before.get(name, value) != value
    ]


def _set_up(tables: Tables) -> Iterator[tuple[str, str]]:
    for key in ("cpu", "cores", "memory_gib", "gpus", "system", "kernel"):
        values = {str(getattr(host, key) or "none") for host in tables.hosts.values()}
        yield f"machine, {key}", " and ".join(sorted(values))
    for each in tables.datasets:
        yield f"dataset {each.name}", f"{each.samples:,} samples, digest {each.digest[:12]}"
    for name, storage in tables.storages.items():
        link = vars(storage.emulate) if storage.emulate else {}
        where = {"path": storage.path, "s3": storage.s3, "endpoint": storage.endpoint} | link
        yield from ((f"storage {name}, {key}", str(value)) for key, value in where.items())
    for name, consumer in tables.consumers.items():
        yield f"consumer {name}", f"{consumer.step_s} s a step of {consumer.batch_size} samples"
    for kind, declarations in (("loader", tables.loaders), ("format", tables.formats)):
        for name, declared in declarations.items():
            if not declared.code:
                continue
            yield from ((f"{kind} {name}, {key}", v) for key, v in declared.versions.items())
            yield f"{kind} {name}, isolation", declared.isolation
            yield f"{kind} {name}, digest of loaderbench's code for it", declared.code
