"""From repetitions to one row per combination, ranked among those that did the same work."""

from collections.abc import Sequence
from statistics import median

from loaderbench.analysis.statistics import estimate, ranks
from loaderbench.analysis.trial_rows import FIGURES
from loaderbench.records import Record, Status

SETTINGS = (
    "experiment",
    "dataset",
    "loader",
    "recipe",
    "storage",
    "transform",
    "consumer",
    "batch_size",
    "workers",
    "ranks",
    "access",
    "nodes",
    "classes",
    "max_batches",
    "knobs",
)
# Rows that agree on these compete; loader, recipe, batch size, workers and knobs are free.
SAME_WORK = ("experiment", "dataset", "storage", "transform", "consumer", "ranks", "hardware")
CONTEST = (*SAME_WORK, "access")
_WORST = ("foreign_cores", "padded_samples", "batch_count_gap")


def pool(trials: Sequence[Record]) -> tuple[list[Record], Record]:
    """The repetitions that count, and their common verdict.

    Only those from the newest one's hardware count, and one bad repetition condemns them all.
    """
    newest = max(trials, key=lambda trial: trial["started"])
    pooled = [trial for trial in trials if trial["hardware"] == newest["hardware"]]
    worst = min(pooled, key=lambda trial: list(Status).index(trial["status"]))
    reason = worst["reason"]
    alike = sum(trial["status"] == worst["status"] for trial in pooled)
    if alike < len(pooled):
        reason = f"in {alike} of {len(pooled)} repetitions: {reason}"
    return pooled, {
        "status": worst["status"],
        "reason": reason,
        "repetitions": len(pooled),
        "repetitions_elsewhere": len(trials) - len(pooled),
        "hardware": newest["hardware"],
        "log": None if worst["status"] in (Status.OK, Status.UNSUPPORTED) else worst["log"],
    }


def rate_columns(pooled: Sequence[Record]) -> Record:
    rates = [trial["samples_per_s"] for trial in pooled]
    value, low, high = estimate(rates)
    return {
        "samples_per_s": value,
        "samples_per_s_low": low,
        "samples_per_s_high": high,
        "rates": rates,
    }


def medians(pooled: Sequence[Record], names: Sequence[str]) -> Record:
    columns = {name: [trial.get(name) for trial in pooled] for name in names}
    known = {name: [v for v in values if v is not None] for name, values in columns.items()}
    return {name: median(values) if values else None for name, values in known.items()}


def summary_row(planned: Record, trials: Sequence[Record]) -> Record:
    if planned["declined"]:
        return {"status": Status.UNSUPPORTED, "reason": planned["declined"], "repetitions": 0}
    pooled, verdict = pool(trials)
    for name in ("faults", "retries"):
        counts = [trial[name] for trial in pooled if trial.get(name) is not None]
        verdict[name] = sum(counts) if counts else None
    verdict["samples"] = pooled[0].get("samples")
    if verdict["status"] != Status.OK:
        return verdict
    typical = sorted(pooled, key=lambda trial: trial["samples_per_s"])[len(pooled) // 2]
    return {
        **verdict,
        **{name: typical.get(name) for name in ("device", "timeline")},
        **medians(pooled, FIGURES),
        **rate_columns(pooled),
        "cold_start": pooled[0]["cold_start"] and all(trial["cold_start"] for trial in pooled),
        "cores": pooled[0].get("cores"),
        **{name: max(trial[name] for trial in pooled) for name in _WORST},
    }


def contests(rows: Sequence[Record], keys: Sequence[str] = CONTEST) -> list[list[Record]]:
    """The `ok` rows that compete with each other, fastest first."""
    groups: dict[tuple[object, ...], list[Record]] = {}
    for row in rows:
        if row["status"] == Status.OK:
            groups.setdefault(tuple(row[key] for key in keys), []).append(row)
    return [sorted(group, key=lambda row: -row["samples_per_s"]) for group in groups.values()]


def add_ranks(rows: Sequence[Record], keys: Sequence[str] = CONTEST) -> None:
    for contest in contests(rows, keys):
        for row, rank in zip(contest, ranks([row["rates"] for row in contest]), strict=True):
            row["rank"] = rank
