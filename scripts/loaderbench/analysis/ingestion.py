"""From the records of writes to the rows of ingestion.csv."""

from collections.abc import Sequence

from loaderbench.analysis.summary import medians, pool, rate_columns
from loaderbench.records import Record, Status

FIGURES = (
    "bytes",
    "allocated_bytes",
    "files",
    "source_bytes",
    "write_s",
    "flush_s",
    "peak_rss_bytes",
    "idle_rss_bytes",
    "foreign_cores",
)
SETTINGS = ("dataset", "format", "mode", "raw_samples")
CONTEST = ("experiment", "dataset", "mode", "hardware")


def ingestion_row(records: Sequence[Record]) -> Record:
    """`records` are the repetitions of one write."""
    pooled, verdict = pool([{**each, "hardware": each["host"]["hardware_id"]} for each in records])
    row = {**verdict, "samples": pooled[0]["samples"], "filesystem": pooled[0]["filesystem"]}
    if verdict["status"] != Status.OK:
        return row
    row |= medians(pooled, FIGURES)
    row |= rate_columns([{"samples_per_s": each["samples"] / each["write_s"]} for each in pooled])
    return {**row, "bytes_per_s": row["samples_per_s"] * row["source_bytes"] / row["samples"]}
