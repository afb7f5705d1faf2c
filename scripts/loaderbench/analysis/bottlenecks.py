"""What the machine allows a row, what its bottleneck is, and the cores that it needs.

At 0.8 of a part's limit, that part is the bottleneck. Below, it is `latency` if the cores are idle
on a remote storage, and otherwise `loader overhead`. A share can pass 1, since a recipe may decode
less than whole images.
"""

from collections.abc import Sequence
from statistics import geometric_mean

from loaderbench.analysis.verdict.rule import BUSY_SHARE
from loaderbench.model.columns import RatedLoader
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.datasets import Manifest
from loaderbench.model.references import DecodeAlone, ReadAlone

AT_THE_LIMIT = 0.8


def add_bottleneck(
    row: RatedLoader, read: ReadAlone | None, decodes: Sequence[DecodeAlone], manifest: Manifest
) -> None:
    """Names the row's bottleneck, using only references from the same hardware."""
    rates = [
        e.samples_per_s for e in decodes if e.samples_per_s and e.host.hardware_id == row.hardware
    ]
    row.decode_alone_per_s = row.nodes * geometric_mean(rates) if rates else None
    loops = [e.plain_loop_per_s for e in decodes if e.plain_loop_per_s and rates]
    row.plain_loop_per_s = geometric_mean(loops) if loops else None
    if read and read.host.hardware_id == row.hardware:
        row.storage_alone_per_s = _storage_limit(row, read, manifest)
    work, work_per_s = "decoding", row.decode_alone_per_s
    if work_per_s and any(each.with_own_transform for each in decodes):
        work, work_per_s = "your transform", work_per_s * _share_of_cores(row)
    alone = {
        "storage": row.storage_alone_per_s,
        work: work_per_s,
        "accelerator": row.consumer_alone_per_s,
    }
    if rates and (
        read is None or read.warm_samples_per_s
    ):  # else the lowest may be the unknown one
        limit, lowest = min((rate, name) for name, rate in alone.items() if rate)
        row.share_of_limit = row.samples_per_s / limit
        row.bottleneck = lowest if row.share_of_limit >= AT_THE_LIMIT else _shortfall(row)


def _shortfall(row: RatedLoader) -> str:
    """Names why a row misses its limit.

    Idle workers on a remote storage are waiting for its answers.
    """
    is_waiting = row.entry.busy_share < BUSY_SHARE * _share_of_cores(row)
    return "latency" if is_waiting else "loader overhead"


def _share_of_cores(row: RatedLoader) -> float:
    """The busy share of the cores that the row's workers could use."""
    return min(1, max(1, row.workers) * row.ranks / row.nodes / max(1, row.cores))


def _storage_limit(row: RatedLoader, read: ReadAlone, manifest: Manifest) -> float | None:
    """The storage's rate in the cache state of later epochs.

    None if a library's cache served them.
    """
    half = row.samples * manifest.bytes / manifest.samples / 2
    if row.access == "direct" and row.bytes_per_epoch is not None and row.bytes_per_epoch < half:
        return None
    rate = (
        read.cold_samples_per_s if row.disk_read_bytes_per_epoch > half else read.warm_samples_per_s
    )
    return rate and row.nodes * rate


def wanted_per_s(row: RatedLoader, accelerator: ConsumerSpec) -> float:
    """The rate that the row's consumer takes, or without one the config's accelerator."""
    return row.consumer_alone_per_s or row.ranks * accelerator.batch_size / accelerator.step_s


def has_accelerator(row: RatedLoader) -> bool:
    """The config's own has the pace of an image model, which says nothing of other media."""
    return bool(row.consumer_alone_per_s) or not row.unit


def add_cores_to_feed(row: RatedLoader, accelerator: ConsumerSpec) -> None:
    """Estimates the cores that would feed the accelerator, if CPU time per sample stays the same.

    A model on the CPU gets no estimate, since its time is counted too.
    """
    if row.device != "cpu" and has_accelerator(row):
        row.accelerator = row.consumer if row.consumer_alone_per_s else accelerator.name
        row.accelerator_fed = min(1, row.projected_samples_per_s / wanted_per_s(row, accelerator))
        row.cores_to_feed = wanted_per_s(row, accelerator) * row.cpu_cores / row.samples_per_s
