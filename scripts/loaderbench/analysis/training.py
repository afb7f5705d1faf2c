"""Whether the consumer was fed: its use, its stalls, and what they would cost at full size."""

from collections.abc import Sequence
from statistics import fmean

from loaderbench.records import Record

FIGURES = (
    *("accelerator_utilisation", "streaming_utilisation", "gpu_utilisation"),
    *("steps_s", "data_stall_s", "start_stall_s", "wrap_up_s", "consumer_setup_s"),
    *("first_loss", "last_loss", "consumer_alone_per_s"),
)
PROJECTIONS = ("idle_gpu_hours", "idle_gpu_hours_low", "idle_cost", "idle_cost_low")
PHASES = ("set-up", "first batch", "steps", "stalls", "wrap-up")


def timeline(record: Record) -> list[Record]:
    """For each epoch, the seconds of each phase as a mean over ranks. They add up to the epoch."""
    epochs = []
    for index, epoch in enumerate(record["epochs"]):
        setup_s = 0 if index else record["setup_s"]
        ranks = [_phases(rank["steps"], setup_s, epoch["elapsed_s"]) for rank in epoch["ranks"]]
        epochs.append(dict(zip(PHASES, map(fmean, zip(*ranks, strict=True)), strict=True)))
    return epochs


def _phases(steps: Record, setup_s: float, elapsed_s: float) -> Sequence[float]:
    if not steps["starts_s"]:  # a rank that got no shard
        return setup_s, 0, 0, elapsed_s - setup_s, 0
    first, busy = steps["starts_s"][0], sum(steps["lengths_s"])
    last = steps["starts_s"][-1] + steps["lengths_s"][-1]
    return setup_s, first - setup_s, busy, max(0, last - first - busy), max(0, elapsed_s - last)


def training_figures(record: Record) -> Record:
    if not record["devices"]:
        return {}
    epochs = timeline(record)
    later = {phase: fmean(each[phase] for each in epochs[1:] or epochs) for phase in PHASES}
    start_s = later["set-up"] + later["first batch"]
    return {
        "accelerator_utilisation": later["steps"] / sum(later.values()),
        "streaming_utilisation": later["steps"] / (later["steps"] + later["stalls"]),
        "gpu_utilisation": _by_nvml(record),
        "steps_s": later["steps"],
        "data_stall_s": start_s + later["stalls"],
        "start_stall_s": start_s,
        "wrap_up_s": later["wrap-up"],
        "consumer_setup_s": record["consumer_setup_s"],
        "consumer_alone_per_s": record.get("consumer_alone_per_s"),
        "first_loss": _mean_loss(record["epochs"][0]),
        "last_loss": _mean_loss(record["epochs"][-1]),
        "device": record["devices"][0]["name"],
        "timeline": epochs,
    }


def _by_nvml(record: Record) -> float | None:
    later = [epoch["counters"] for epoch in record["epochs"][1:] or record["epochs"]]
    names = [f"gpu_busy_s/{device.get('uuid')}" for device in record["devices"]]
    if not all(name in counters for name in names for counters in later):
        return None
    busy_s = fmean(sum(counters[name] for counters in later) for name in names)
    return busy_s / sum(counters["time_s"] for counters in later)


def _mean_loss(epoch: Record) -> float | None:
    """None also if any step's loss was not finite."""
    losses = [loss for rank in epoch["ranks"] for loss in rank["steps"]["losses"]]
    return fmean(losses) if losses and None not in losses else None


def add_projection(row: Record, consumer: Record) -> None:
    """An epoch of `full_samples`. The low end pays an epoch's start and end once, not in scale."""
    scale = row["full_samples"] / row["samples"]
    idle_s = row["data_stall_s"] + row["wrap_up_s"]
    edges_s = row["start_stall_s"] + row["wrap_up_s"]
    ends = sorted([(idle_s - edges_s) * scale + edges_s, idle_s * scale])
    for suffix, seconds in zip(("_low", ""), ends, strict=True):
        hours = seconds * row["ranks"] / 3600
        row[f"idle_gpu_hours{suffix}"] = hours
        row[f"idle_cost{suffix}"] = hours * consumer["price_per_hour"]
