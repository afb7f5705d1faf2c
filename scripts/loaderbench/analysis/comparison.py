"""Two runs side by side: the ratio of each row that both have, and what changed around them."""

from collections.abc import Iterator
from typing import NamedTuple

from loaderbench.analysis import ingestion, summary, wording
from loaderbench.analysis.statistics import CONFIDENCE, Estimate, ratio
from loaderbench.records import Record, Status, canonical

_SAME_ROW = sorted({*summary.SETTINGS, *ingestion.SETTINGS, "epochs"} - {"experiment"})
REGRESSION = "regression"


class Pair(NamedTuple):
    title: str
    label: str
    ratio: Estimate | None  # new over old, if both are `ok`
    remark: str


def pairs(old: Record, new: Record) -> list[Pair]:
    """A slowdown counts at 5% over all rows together, or many rows would always show one."""
    before, after = rows_of(old), rows_of(new)
    shared = [(before[key], row) for key, row in after.items() if key in before]
    rated = sum(a["status"] == b["status"] == Status.OK for a, b in shared)
    confidence = 1 - 2 * (1 - CONFIDENCE) / max(2, rated)  # only one end raises an alarm
    return [_pair(a, b, confidence) for a, b in shared]


def rows_of(tables: Record) -> dict[str, Record]:
    """Experiments with equal settings share trials, so the one with the most has them all."""
    rows = tables["summary"] + [row for row in tables["ingestion"] if row["experiment"]]
    fullest: dict[str, Record] = {}
    for row in rows:
        same = canonical([row.get(key) for key in _SAME_ROW])
        if row["repetitions"] >= fullest.get(same, row)["repetitions"]:
            fullest[same] = row
    return fullest


def _pair(old: Record, new: Record, confidence: float) -> Pair:
    names = wording.contest_title(new), wording.settings_label(new)
    if old["status"] != Status.OK:
        return Pair(*names, None, f"{new['status']}, was {old['status']}")
    if new["status"] != Status.OK:
        return Pair(*names, None, f"{REGRESSION}: {new['status']}, was ok: {new['reason']}")
    found = ratio(new["rates"], old["rates"])
    if found.low is None or found.high is None:
        remark = "one repetition, so its noise is unknown"
    elif (ratio(new["rates"], old["rates"], confidence).high or 1) < 1:
        remark = REGRESSION
    elif found.high < 1:
        remark = "slower, which among this many rows may be chance"
    else:
        remark = "faster" if found.low > 1 else "within noise"
    return Pair(*names, found, remark)


def changes(old: Record, new: Record) -> list[str]:
    before, after = dict(_set_up(old)), dict(_set_up(new))
    return [
        f"{name}: {before[name]} -> {value}"
        for name, value in after.items()
        if before.get(name, value) != value
    ]


def _set_up(tables: Record) -> Iterator[tuple[str, str]]:
    hosts = tables["hosts"].values()
    for key in ("cpu", "cores", "memory_gib", "gpus", "system", "kernel"):
        yield f"machine, {key}", " and ".join(sorted({str(host[key] or "none") for host in hosts}))
    for dataset in tables["datasets"]:
        yield (
            f"dataset {dataset['name']}",
            f"{dataset['samples']:,} samples, digest {dataset['digest'][:12]}",
        )
    for kind in ("storage", "consumer"):
        for name, spec in tables[f"{kind}s"].items():
            for key in spec.keys() & {"path", "s3", "endpoint", "emulate", "step_s", "batch_size"}:
                yield f"{kind} {name}, {key}", str(spec[key])
    for kind in ("loader", "format"):
        for name, declared in tables[f"{kind}s"].items():
            for package, version in declared.get("versions", {}).items():
                yield f"{kind} {name}, {package}", version
            if "code" in declared:
                yield f"{kind} {name}, digest of loaderbench's code for it", declared["code"]
