"""What the machine allows a row, what its bottleneck is, and the cores that it needs."""

from collections.abc import Sequence
from statistics import geometric_mean

from loaderbench.records import Record

COLUMNS = (
    "storage_alone_per_s",
    "decode_alone_per_s",
    "share_of_limit",
    "bottleneck",
    "cores_to_feed",
    "accelerator",
)
_ARMS = {
    "storage": "storage_alone_per_s",
    "decoding": "decode_alone_per_s",
    "accelerator": "consumer_alone_per_s",
}
AT_THE_LIMIT = 0.8


def add_limits(
    row: Record, read: Record | None, decodes: Sequence[Record], manifest: Record
) -> None:
    """For an `ok` row. Only reference arms from its own hardware count."""
    rates = [
        each["samples_per_s"] for each in decodes if each["host"]["hardware_id"] == row["hardware"]
    ]
    row["decode_alone_per_s"] = row["nodes"] * geometric_mean(rates) if rates else None
    if read and read["host"]["hardware_id"] == row["hardware"]:
        row["storage_alone_per_s"] = _storage_limit(row, read, manifest)
    limits = {name: row[column] for name, column in _ARMS.items() if row.get(column)}
    if "decoding" in limits:
        lowest = min(limits, key=limits.__getitem__)
        row["share_of_limit"] = row["samples_per_s"] / limits[lowest]
        row["bottleneck"] = lowest if row["share_of_limit"] >= AT_THE_LIMIT else "loader overhead"


def _storage_limit(row: Record, read: Record, manifest: Record) -> float | None:
    """In the state that the row's later epochs met. None if a library's cache served them."""
    half = row["samples"] * manifest["bytes"] / manifest["samples"] / 2
    if (
        row["access"] == "direct"
        and row["bytes_per_epoch"] is not None
        and row["bytes_per_epoch"] < half
    ):
        return None
    state = "cold" if row["disk_read_bytes_per_epoch"] > half else "warm"
    return row["nodes"] * read[f"{state}_samples_per_s"]


def add_cores_to_feed(row: Record, accelerator: Record) -> None:
    """If CPU time a sample stays as measured. Not for a model on the CPU, whose time is in it."""
    if row["consumer"] == "none":
        name, wanted = (
            accelerator["name"],
            row["ranks"] * accelerator["batch_size"] / accelerator["step_s"],
        )
    else:
        name, wanted = row["consumer"], row["consumer_alone_per_s"]
    if row.get("device") != "cpu":
        row |= {
            "accelerator": name,
            "cores_to_feed": wanted * row["cpu_cores"] / row["samples_per_s"],
        }
