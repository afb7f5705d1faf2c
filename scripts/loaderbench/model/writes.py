"""A write of a dataset in a format: its spec, its worker's task, and its record."""

from dataclasses import dataclass
from pathlib import Path

from loaderbench.model.records import Measured
from loaderbench.model.settings import WriteSettings


@dataclass(kw_only=True)
class WriteSpec(WriteSettings):
    plugin: str | None
    code: str  # a digest
    repetition: int | None = None  # in the ingestion study


@dataclass
class WriteTask:
    spec: WriteSpec
    dataset: Path
    samples: int
    folder: Path
    raw_pool: Path | None = None


@dataclass(kw_only=True)
class WriteTimes:
    source_bytes: int = 0
    write_s: float = 0.0
    flush_s: float = 0.0
    source_read_s: float = 0.0
    peak_rss_bytes: int = 0


@dataclass(kw_only=True)
class WriteRecord(Measured, WriteTimes):
    """Its figures count only if its status is `ok`."""

    spec: WriteSpec
    filesystem: str
    files: int = 0
    bytes: int = 0
    allocated_bytes: int = 0
    cpu_s: float = 0.0
    idle_rss_bytes: int = 0
    foreign_cores: float = 0.0
