"""What an epoch costs on a storage, and when copying first pays."""

from collections.abc import Sequence
from itertools import combinations

from loaderbench.analysis.statistics import is_faster
from loaderbench.analysis.summary import SAME_WORK, contests
from loaderbench.records import Record

PRICED_BYTES = 2**30  # AWS's GB


def add_storage_figures(row: Record, manifest: Record, storage: Record) -> None:
    """For an `ok` row of summary.csv or trials.csv."""
    row["delivered_bytes_per_s"] = row["samples_per_s"] * manifest["bytes"] / manifest["samples"]
    if row["bytes_per_epoch"] is None:
        return
    prices = storage["prices"]
    row["read_amplification"] = row["bytes_per_epoch"] / manifest["bytes"]
    for cost, requests, size in (
        ("cost_per_epoch", "requests_per_epoch", "bytes_per_epoch"),
        ("first_epoch_cost", "first_epoch_requests", "first_epoch_bytes"),
    ):
        row[cost] = (
            row[requests] / 1000 * prices["per_1000_requests"]
            + row[size] / PRICED_BYTES * prices["per_gb"]
        )


def way_of(access: str, written_format: Record) -> str:
    if access == "copy":
        return "copy first"
    return "files on demand" if written_format.get("file_per_sample") else "streaming"


def total_s(row: Record, epochs: float) -> float:
    first = row["samples"] / row["first_epoch_samples_per_s"]
    return (row["copy_s"] or 0) + first + (epochs - 1) * row["samples"] / row["samples_per_s"]


def compare_ways(summary: Sequence[Record]) -> list[Record]:
    """For each storage that was also copied from: each way's fastest row, and their crossings."""
    comparisons = []
    for rows in contests(summary, SAME_WORK):
        best = list({row["way"]: row for row in reversed(rows)}.values())[::-1]
        if len(best) > 1 and any(row["access"] == "copy" for row in best):
            crossings = [crossing(*pair) for pair in combinations(best, 2)]
            comparisons.append({"rows": best, "crossings": crossings})
    return comparisons


def crossing(faster: Record, slower: Record) -> Record:
    """`faster` has the shorter later epochs. `epochs` is from when it also leads in total."""
    ways = {"faster": faster["way"], "slower": slower["way"]}
    if not is_faster(faster["rates"], slower["rates"]):
        return {**ways, "epochs": None}  # the lines may be parallel
    behind = total_s(faster, 1) - total_s(slower, 1)
    gain = faster["samples"] * (1 / slower["samples_per_s"] - 1 / faster["samples_per_s"])
    return {**ways, "epochs": 1 + max(0, behind / gain)}


def sweeps(summary: Sequence[Record], storages: Record) -> list[list[Record]]:
    """Groups of rows whose emulated links differ only in their round trip, of three or more."""
    placed = []
    for row in summary:
        if link := storages[row["storage"]].get("emulate"):
            rest = sorted((key, str(value)) for key, value in link.items() if key != "rtt_ms")
            placed.append({**row, "rtt_ms": link["rtt_ms"], "link": str(rest)})
    keys = ["link", "access", *(key for key in SAME_WORK if key != "storage")]
    return [rows for rows in contests(placed, keys) if len({row["rtt_ms"] for row in rows}) >= 3]
