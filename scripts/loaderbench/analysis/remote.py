"""What an epoch costs on a storage, and when copying first pays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

from loaderbench.analysis.statistics import is_faster
from loaderbench.analysis.summary import contests
from loaderbench.model.columns import RatedLoader
from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import FormatDeclaration
from loaderbench.model.storages import Prices, Storage

PRICED_BYTES = 2**30  # AWS's GB


class Crossing(NamedTuple):
    faster: str  # the way with the shorter later epochs
    slower: str
    epochs: float | None  # from when it also leads in total; None if the lines may be parallel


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
    first = row.samples / row.first_epoch_samples_per_s
    return (row.copy_s or 0) + first + (epochs - 1) * row.samples / row.samples_per_s


def compare_ways(summary: Sequence[RatedLoader]) -> Iterator[Ways]:
    """Compares copying first with reading directly, for each storage that did both."""
    for rows in contests(summary, "access"):
        best = list({row.way: row for row in reversed(rows)}.values())
        best.sort(key=lambda row: -row.samples_per_s)
        if len(best) > 1 and any(row.access == "copy" for row in best):
            yield Ways(best, [_crossing(*pair) for pair in combinations(best, 2)])


def _crossing(faster: RatedLoader, slower: RatedLoader) -> Crossing:
    if not is_faster(faster.rates, slower.rates):
        return Crossing(faster.way, slower.way, None)
    behind = total_s(faster, 1) - total_s(slower, 1)
    gain = faster.samples * (1 / slower.samples_per_s - 1 / faster.samples_per_s)
    return Crossing(faster.way, slower.way, 1 + max(0, behind / gain))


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
