"""Whether the consumer was fed: its use and its stalls."""

import math
from collections.abc import Sequence
from statistics import fmean

from loaderbench.model.columns import RatedLoader
from loaderbench.model.consumers import Steps
from loaderbench.model.protocol import GPU_BUSY
from loaderbench.model.trials import Epoch, TrialRecord

PHASES = ("set-up", "first batch", "steps", "stalls", "wrap-up")


def timeline(record: TrialRecord) -> list[dict[str, float]]:
    """The seconds of each phase of each epoch, as a mean over ranks. They add up to the epoch."""
    epochs = []
    for index, epoch in enumerate(record.epochs):
        setup_s = 0 if index else record.setup_s
        ranks = [
            _phases(
                rank.steps, setup_s, epoch.elapsed_s, _most_busy_s(record, sum(rank.batch_sizes))
            )
            for rank in epoch.ranks
        ]
        epochs.append(dict(zip(PHASES, map(fmean, zip(*ranks, strict=True)), strict=True)))
    return epochs


def _most_busy_s(record: TrialRecord, samples: int) -> float:
    """What a loader's own kernels add to the steps is a stall, and no use of the GPU."""
    if not record.batches_on_gpu or not record.consumer_alone_per_s:
        return math.inf
    return samples * len(record.epochs[0].ranks) / record.consumer_alone_per_s


def _phases(
    steps: Steps | None, setup_s: float, elapsed_s: float, most_s: float
) -> Sequence[float]:
    if not steps or not steps.starts_s:  # a rank that got no shard
        return setup_s, 0, 0, elapsed_s - setup_s, 0
    first, busy = steps.starts_s[0], min(most_s, sum(steps.lengths_s))
    last = steps.starts_s[-1] + steps.lengths_s[-1]
    return setup_s, first - setup_s, busy, max(0, last - first - busy), max(0, elapsed_s - last)


def add_training_figures(row: RatedLoader, record: TrialRecord) -> None:
    if not record.devices:
        return
    row.timeline = epochs = timeline(record)
    later = [fmean(each[phase] for each in epochs[1:] or epochs) for phase in PHASES]
    set_up, first_batch, steps, stalls, wrap_up = later
    row.accelerator_utilisation = steps / sum(later)
    row.streaming_utilisation = steps / (steps + stalls)
    row.gpu_utilisation = _by_nvml(record)
    row.steps_s, row.wrap_up_s = steps, wrap_up
    row.start_stall_s, row.data_stall_s = set_up + first_batch, set_up + first_batch + stalls
    row.consumer_setup_s, row.consumer_alone_per_s = (
        record.consumer_setup_s,
        record.consumer_alone_per_s,
    )
    row.first_loss, row.last_loss = _mean_loss(record.epochs[0]), _mean_loss(record.epochs[-1])
    row.device = record.devices[0].name


def _by_nvml(record: TrialRecord) -> float | None:
    later = [epoch.counters for epoch in record.later_epochs]
    names = [f"{GPU_BUSY}{device.uuid}" for device in record.devices]
    if not all(name in counters for name in names for counters in later):
        return None
    busy_s = fmean(sum(counters[name] for counters in later) for name in names)
    return busy_s / sum(counters["time_s"] for counters in later)


def _mean_loss(epoch: Epoch) -> float | None:
    """The epoch's mean loss, or None if it has none or any step's loss was not finite."""
    losses = [loss for rank in epoch.ranks if rank.steps for loss in rank.steps.losses]
    finite = [loss for loss in losses if loss is not None]
    return fmean(finite) if finite and finite == losses else None
