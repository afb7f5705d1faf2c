"""What an epoch costs on a storage, and when copying first pays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from loaderbench.analysis.summary import contests
from loaderbench.analysis.verdict.comparison import AHEAD, Comparison, Lead
from loaderbench.analysis.verdict.projection import UNCACHED
from loaderbench.model.columns import RatedLoader
from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import FormatDeclaration
from loaderbench.model.storages import Prices, Storage

PRICED_BYTES = 2**30  # AWS's GB


class Crossing(NamedTuple):
    faster: str  # the way with the shorter later epochs
    slower: str
    lead: Lead  # in a later epoch
    epochs: float | None  # from when it also leads in total; None unless it is ahead


class Ways(NamedTuple):
    rows: list[RatedLoader]  # each way's fastest
    crossings: list[Crossing]


def add_costs(row: RatedLoader, manifest: Manifest, prices: Prices) -> None:
    def cost(requests: float | None, size: float | None) -> float:
        return (requests or 0) / 1000 * prices.per_1000_requests + (
            size or 0
        ) / PRICED_BYTES * prices.per_gb

    if row.bytes_per_epoch is not None:
        row.read_amplification = row.bytes_per_epoch / manifest.bytes
        row.cost_per_epoch = cost(row.requests_per_epoch, row.bytes_per_epoch)
        row.first_epoch_cost = cost(row.first_epoch_requests, row.first_epoch_bytes)


def way_of(access: str, written: FormatDeclaration | None) -> str:
    if access == "copy":
        return "copy first"
    return "files on demand" if written and written.file_per_sample else "streaming"


def total_s(row: RatedLoader, epochs: float) -> float:
    """The time of any copy and of so many epochs, at the full size."""
    scale, once_s = row.full_samples / row.samples, max(0, row.first_batch_s - row.epoch_start_s)
    cold_s = row.samples / row.first_epoch_samples_per_s - row.samples / row.samples_per_s - once_s
    if UNCACHED in row.projected_from:  # every epoch pays for the cold cache already
        cold_s = 0
    return once_s + scale * ((row.copy_s or 0) + max(0, cold_s)) + epochs * _epoch_s(row)


def _epoch_s(row: RatedLoader) -> float:
    return row.full_samples / row.projected_samples_per_s


def compare_ways(summary: Sequence[RatedLoader]) -> Iterator[Ways]:
    """Compares copying first with reading directly, for each storage that did both."""
    for rows in contests(summary, "access"):
        best = sorted({row.way: row for row in reversed(rows)}.values(), key=_epoch_s)
        if len(best) > 1 and any(row.access == "copy" for row in best):
            yield Ways(best, [_crossing(a, b, rows) for a, b in combinations(best, 2)])


def _crossing(faster: RatedLoader, slower: RatedLoader, rows: Sequence[RatedLoader]) -> Crossing:
    # Two rows of one ranking are compared as they are there.
    rivals = [row for row in rows if row.access in (faster.access, slower.access)]
    places = map([*map(id, rivals)].index, (id(faster), id(slower)))
    lead = Comparison([row.entry.rates for row in rivals]).lead(*places)
    if lead.outcome != AHEAD:
        return Crossing(faster.way, slower.way, lead, None)
    behind, gain = total_s(faster, 1) - total_s(slower, 1), _epoch_s(slower) - _epoch_s(faster)
    return Crossing(faster.way, slower.way, lead, 1 + max(0, behind / gain))


def sweeps(
    summary: Sequence[RatedLoader], storages: Mapping[str, Storage]
) -> Iterator[list[tuple[float, RatedLoader]]]:
    """Finds sets of three or more rows whose links differ only in their round-trip time."""
    for rows in contests(summary, "storage"):
        alike: dict[str, list[tuple[float, RatedLoader]]] = {}
        for row in rows:
            if link := storages[row.storage].emulate:
                alike.setdefault(repr(replace(link, rtt_ms=0)), []).append((link.rtt_ms, row))
        yield from (each for each in alike.values() if len(dict(each)) >= 3)
