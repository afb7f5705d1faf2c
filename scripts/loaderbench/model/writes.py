"""A write of a dataset in a format: its spec, its worker's task, and its record."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.model.records import Measured
from loaderbench.model.settings import WriteSettings

SHARD_MULTIPLE = 16
SHARD_BYTES = 128 * 2**20

RAW_SHAPE = (1024, 1024, 3)  # of a sample in the ingestion study's raw mode


def shard_count(samples: int, total_bytes: float) -> int:
    return min(samples, SHARD_MULTIPLE * math.ceil(total_bytes / (SHARD_MULTIPLE * SHARD_BYTES)))


@dataclass(kw_only=True)
class WriteSpec(WriteSettings):
    plugin: str | None
    code: str  # a digest
    jpeg_only: bool = False
    repetition: int | None = None  # in the ingestion study


@dataclass
class WriteTask:
    spec: WriteSpec
    dataset: Path
    samples: int
    folder: Path
    raw_pool: Path | None = None


@dataclass
class ConvertTask:
    format: str
    plugin: str | None
    dataset: Path
    folder: Path
    # If these are given, it writes these shards one by one, as numbers with their first ids.
    shards: list[list[int]] = field(default_factory=list)
    summaries: Path | None = None  # if this is given, it writes only the index of all shards


SUMMARY = "summary.json"  # of one shard, beside its samples


@dataclass(kw_only=True)
class WriteTimes:
    source_bytes: int = 0
    write_s: float = 0.0
    flush_s: float = 0.0
    source_read_s: float = 0.0
    peak_rss_bytes: int = 0


@dataclass(kw_only=True)
class WriteRecord(Measured, WriteTimes):
    """The record of a write. Its figures count only if its status is `ok`."""

    spec: WriteSpec
    filesystem: str
    files: int = 0
    bytes: int = 0
    allocated_bytes: int = 0
    cpu_s: float = 0.0
    idle_rss_bytes: int = 0
    foreign_cores: float = 0.0
    has_small_copy: bool = False
    small_write_s: float = 0.0
