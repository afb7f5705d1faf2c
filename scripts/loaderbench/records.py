"""JSON records: what jobs hand to each other and what stays under results/."""

import json
import os
from datetime import UTC, datetime
from enum import StrEnum
from pathlib import Path
from typing import Any

from loaderbench.errors import UserError

SCHEMA_VERSION = 1

Record = dict[str, Any]


class Status(StrEnum):
    """In order of precedence: a combination takes the first status that any repetition has."""

    INVALID = "invalid"
    FAILED = "failed"
    TIMEOUT = "timeout"
    UNSUPPORTED = "unsupported"
    OK = "ok"


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def canonical(value: object) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def write_text(path: Path, text: str) -> None:
    """Write through a rename, so that a killed job leaves no partial file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", errors="replace")
    os.replace(partial, path)


def write_record(path: Path, record: Record) -> None:
    versioned = {"schema_version": SCHEMA_VERSION, **record}
    write_text(path, json.dumps(versioned, indent=1, allow_nan=False) + "\n")


def read_record(path: Path) -> Record:
    try:
        record: Record = json.loads(path.read_text(encoding="utf-8"))
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). Delete it and run again.") from error
    if record["schema_version"] > SCHEMA_VERSION:
        raise UserError(f"{path} was written by a newer loaderbench. Upgrade to read it.")
    return record
