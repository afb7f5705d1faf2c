"""Records: the JSON files that jobs hand to each other, and that stay under results/."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from datetime import datetime, timezone
from enum import Enum
from functools import cache
from pathlib import Path
from typing import TypeVar

from loaderbench.errors import UserError
from loaderbench.model.plain import canonical, from_plain, to_json
from loaderbench.system.files import write_text

T = TypeVar("T")

SCHEMA_VERSION = 3


class Status(str, Enum):
    """How a job ended. A combination takes the first of these that any of its repetitions has."""

    INVALID = "invalid"
    FAILED = "failed"
    TIMEOUT = "timeout"
    UNSUPPORTED = "unsupported"
    OK = "ok"

    def __str__(self) -> str:
        return self.value


@dataclass
class Ending:
    status: Status = Status.OK
    reason: str = ""

    def end_as(self, other: "Ending") -> None:
        self.status, self.reason = other.status, other.reason


@dataclass
class Host:
    hardware_id: str
    cpu: str
    cores: int
    memory_gib: int
    architecture: str
    gpus: list[str]
    system: str
    kernel: str


@dataclass
class Imports:
    """The user's own modules that a job's workers imported, which only running them can show."""

    stamp: str = ""  # the job's parameter; planning changes it when one of the files has changed
    files: dict[str, str] = field(default_factory=dict)  # digests by path

    def have_changed(self) -> bool:
        return any(file_digest(path) != known for path, known in self.files.items())

    def next_stamp(self) -> str:
        return (
            digest([self.stamp, *map(file_digest, self.files)])
            if self.have_changed()
            else self.stamp
        )


@dataclass(kw_only=True)
class Measured(Ending):
    """What the records of a trial and of a write share."""

    overlapped: bool = False  # with another timed job
    started: str
    log: str
    samples: int
    dataset_digest: str
    versions: dict[str, str]
    host: Host
    isolation: str = "sealed"
    imports: Imports = field(default_factory=Imports)


def now() -> str:
    return datetime.now(timezone.utc).isoformat(timespec="milliseconds")


def digest(value: object, length: int = 16) -> str:
    return hashlib.sha256(canonical(value).encode()).hexdigest()[:length]


@cache  # many records name the same files
def file_digest(path: str | Path) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()[:16] if os.path.isfile(path) else ""


def write_record(path: Path, record: object) -> None:
    versioned = {"schema_version": SCHEMA_VERSION, **vars(record)}
    write_text(path, to_json(versioned, indent=1, allow_nan=False) + "\n")


def read_record(kind: type[T], path: str | Path) -> T:
    """A type whose stored form has changed says how in a static method, `migrate`."""
    try:
        stored = json.loads(Path(path).read_text(encoding="utf-8"))
        if stored["schema_version"] > SCHEMA_VERSION:
            raise UserError(f"{path} was written by a newer loaderbench. Upgrade to read it.")
        if hasattr(kind, "migrate"):
            kind.migrate(stored)  # type: ignore[attr-defined]
        return from_plain(kind, stored)
    except (ValueError, KeyError, TypeError) as error:
        raise UserError(f"{path} is damaged ({error}). Delete it and run again.") from error
