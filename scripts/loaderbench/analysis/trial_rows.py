"""From a trial's raw record to its figures."""

from collections.abc import Sequence

import numpy as np

from loaderbench.analysis import training
from loaderbench.records import Record, Status

FIGURES = (
    "samples_per_s",
    "first_epoch_samples_per_s",
    "first_batch_s",
    "import_s",
    "setup_s",
    "epoch_s",
    "epoch_start_s",
    "batch_wait_p50_s",
    "batch_wait_p99_s",
    "cpu_cores",
    "peak_rss_bytes",
    "first_epoch_disk_read_bytes",
    "disk_read_bytes_per_epoch",
    "store_cpu_cores",
    "foreign_cores",
    "pixel_error",
    "requests_per_epoch",
    "bytes_per_epoch",
    "first_epoch_requests",
    "first_epoch_bytes",
    "cache_bytes",
    "copy_s",
    *training.FIGURES,
    *("padded_samples", "batch_count_gap"),
    *("order_dependence", "epoch_change", "class_mix", "class_mix_if_sorted"),
)


def rate(epochs: Sequence[Record]) -> float:
    """Samples over elapsed time. A mean of per-batch rates would reward bursts."""
    return float(
        sum(each["samples"] for each in epochs) / sum(each["elapsed_s"] for each in epochs)
    )


def trial_row(record: Record) -> Record:
    row = {
        "repetition": record["spec"]["repetition"],
        **{key: record[key] for key in ("status", "reason", "samples", "started", "log")},
        "hardware": record["host"]["hardware_id"],
        "cores": record["host"]["cores"],
        **{name: record.get("storage_totals", {}).get(name) for name in ("faults", "retries")},
    }
    if record["status"] != Status.OK:
        return row
    conditions = record["conditions"]
    caches = [node["page_cache"] for node in (conditions, *conditions["other_nodes"])]
    return {
        **row,
        "cold_start": caches[0] and all(cache["cold"] for cache in caches),
        **_figures(record),
        **_traffic(record),
        **_balance(record),
        **training.training_figures(record),
        **record["shuffle"],
    }


def _figures(record: Record) -> Record:
    first = record["epochs"][0]
    later = record["epochs"][1:] or [first]
    waits = [wait for epoch in later for rank in epoch["ranks"] for wait in rank["batch_waits_s"]]
    return {
        "samples": record["epochs"][-1]["samples"],  # fewer than were selected, after a cut-off
        "samples_per_s": rate(later),
        "first_epoch_samples_per_s": rate([first]),
        "first_batch_s": record["setup_s"] + _first_wait(first),
        "import_s": record["import_s"],
        "setup_s": record["setup_s"],
        "epoch_s": float(np.mean([epoch["elapsed_s"] for epoch in later])),
        "epoch_start_s": float(np.mean([_first_wait(epoch) for epoch in later])),
        "batch_wait_p50_s": float(np.percentile(waits, 50)),
        "batch_wait_p99_s": float(np.percentile(waits, 99)),
        "cpu_cores": _per_second(later, "cpu_s"),
        "peak_rss_bytes": max(epoch["peak_rss_bytes"] for epoch in record["epochs"]),
        "first_epoch_disk_read_bytes": _disk_read(first),
        "disk_read_bytes_per_epoch": float(np.mean([_disk_read(epoch) for epoch in later])),
        "store_cpu_cores": _per_second(later, "store_cpu_s"),
        "foreign_cores": record["conditions"]["foreign_cores"],
        "pixel_error": record["checks"]["pixels"]["mean_error"],
    }


def _first_wait(epoch: Record) -> float:
    """Of the slowest rank, since no step is made without it."""
    return max(wait for rank in epoch["ranks"] for wait in rank["batch_waits_s"][:1])


def _balance(record: Record) -> Record:
    counts = [[len(rank["batch_sizes"]) for rank in epoch["ranks"]] for epoch in record["epochs"]]
    return {
        "padded_samples": max(each["padded"] for each in record["checks"]["delivery"]),
        "batch_count_gap": max(max(each) - min(each) for each in counts),
    }


def _traffic(record: Record) -> Record:
    """A copy's traffic counts in the first epoch. None where the storage cannot be counted."""
    copy = record.get("copy", {})
    traffic = {"copy_s": copy.get("elapsed_s"), "cache_bytes": record["epochs"][-1]["cache_bytes"]}
    for name in ("requests", "bytes"):
        first, *later = (epoch["counters"].get(name, 0) for epoch in record["epochs"])
        first += copy.get("counters", {}).get(name, 0)
        counted = name in record["storage_totals"]
        traffic[f"first_epoch_{name}"] = first if counted else None
        traffic[f"{name}_per_epoch"] = float(np.mean(later or [first])) if counted else None
    return traffic


def _per_second(epochs: Sequence[Record], counter: str) -> float | None:
    counters = [epoch["counters"] for epoch in epochs]
    if any(counter not in each for each in counters):
        return None
    return float(sum(each[counter] for each in counters) / sum(each["time_s"] for each in counters))


def _disk_read(epoch: Record) -> int:
    counters = epoch["counters"]
    return max(0, int(counters["disk_read_bytes"] + counters.get("store_disk_read_bytes", 0)))
