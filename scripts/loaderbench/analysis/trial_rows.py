"""From the record of an `ok` trial to its figures."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from loaderbench.analysis.verdict.entries import entry_of
from loaderbench.analysis.verdict.projection import project
from loaderbench.analysis.verdict.shuffling import projected_dependence
from loaderbench.model.columns import LoaderRow, RatedLoader
from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.trials import Epoch, TrialRecord, rate


def rated_trial(
    row: LoaderRow, record: TrialRecord, manifest: Manifest, loader: LoaderDeclaration
) -> RatedLoader:
    first, later, conditions = record.epochs[0], record.later_epochs, record.conditions
    waits = [wait for epoch in later for rank in epoch.ranks for wait in rank.batch_waits_s]
    counts = [[len(rank.batch_sizes) for rank in epoch.ranks] for epoch in record.epochs]
    caches = [conditions.page_cache, *(node.page_cache for node in conditions.other_nodes)]
    row.samples = record.epochs[-1].samples  # fewer than were selected, after a cut-off
    projection = project(record, manifest, loader, row.full_samples)
    entry = entry_of([record], manifest, loader, row.full_samples)
    rated = RatedLoader(
        **vars(row),
        **vars(record.shuffle),
        checked=record.checks.passed,
        samples_per_s=rate(later),
        projected_samples_per_s=projection.samples_per_s,
        unit=record.unit or None,
        units_per_s=rate(later) * record.units_per_sample or None,
        padding_share=record.padding_share,
        projected_from=projection.basis,
        steady_samples_per_s=projection.steady_per_s,
        epoch_fixed_s=projection.fixed_s,
        projected_order_dependence=projected_dependence(record, manifest, loader, row.full_samples),
        entry=entry,
        weak_shuffle=entry.weak_shuffle,
        delivered_bytes_per_s=rate(later) * manifest.bytes / manifest.samples,
        first_epoch_samples_per_s=rate([first]),
        first_batch_s=record.setup_s + _first_wait(first),
        import_s=record.import_s,
        setup_s=record.setup_s,
        epoch_s=fmean(epoch.elapsed_s for epoch in later),
        total_s=sum(epoch.elapsed_s for epoch in record.epochs),
        epoch_start_s=fmean(map(_first_wait, later)),
        batch_wait_p50_s=float(np.percentile(waits, 50)),
        batch_wait_p99_s=float(np.percentile(waits, 99)),
        cpu_cores=_per_second(later, "cpu_s"),
        store_cpu_cores=_per_second(later, "store_cpu_s")
        if "store_cpu_s" in first.counters
        else None,
        foreign_cores=conditions.foreign_cores,
        disturbed=record.is_disturbed,
        overlapped=record.overlapped,
        cores=record.host.cores,
        gpu_memory_bytes=record.gpu_memory_bytes,
        peak_rss_bytes=record.peak_rss_bytes,
        first_epoch_disk_read_bytes=_disk_read(first),
        disk_read_bytes_per_epoch=fmean(map(_disk_read, later)),
        cold_start=all(each and each.cold for each in caches) if caches[0] else None,
        cache_bytes=record.epochs[-1].cache_bytes,
        copy_s=record.copy.elapsed_s if record.copy else None,
        pixel_error=record.checks.pixels.mean_error,
        padded_samples=max(each.padded for each in record.checks.delivery),
        batch_count_gap=max(max(each) - min(each) for each in counts),
    )
    if "requests" in record.storage_totals:  # a storage of the user's cannot be counted
        rated.first_epoch_requests, rated.requests_per_epoch = _traffic(record, "requests")
        rated.first_epoch_bytes, rated.bytes_per_epoch = _traffic(record, "bytes")
    return rated


def _first_wait(epoch: Epoch) -> float:
    """The slowest rank's wait for its first batch, since no step is made without it."""
    return max(wait for rank in epoch.ranks for wait in rank.batch_waits_s[:1])


def _traffic(record: TrialRecord, counter: str) -> tuple[float, float]:
    """A counter's value in the first epoch, including any copy, and in a later epoch."""
    first, *later = (epoch.counters.get(counter, 0) for epoch in record.epochs)
    first += record.copy.counters[counter] if record.copy else 0
    return first, fmean(later or [first])


def _per_second(epochs: Sequence[Epoch], counter: str) -> float:
    return sum(e.counters[counter] for e in epochs) / sum(e.counters["time_s"] for e in epochs)


def _disk_read(epoch: Epoch) -> float:
    return max(
        0, epoch.counters["disk_read_bytes"] + epoch.counters.get("store_disk_read_bytes", 0)
    )
