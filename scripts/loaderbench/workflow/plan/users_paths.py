"""Paths that users write in a config."""

import os
from collections.abc import Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

from loaderbench.errors import UserError


def existing_path(key: str, given: str, bases: Sequence[Path], follow_links: bool = True) -> Path:
    candidates = [base / os.path.expanduser(given) for base in bases]
    for path in candidates:
        if os.path.exists(path):
            return path.resolve() if follow_links else Path(os.path.abspath(path))
    raise UserError(f"{key}: '{given}' does not exist.{_nearest(candidates[0])}")


def function_address(key: str, given: str, bases: Sequence[Path]) -> str:
    """Resolves FILE.py:NAME to the file's whole path."""
    file, _, name = given.rpartition(":")
    if not file.endswith(".py") or not name.isidentifier():
        raise UserError(f"{key}: '{given}' is not FILE.py:FUNCTION, as in train.py:build.")
    if not (path := existing_path(key, file, bases)).is_file():
        raise UserError(f"{key}: '{file}' is not a file.")
    return f"{path}:{name}"


def _nearest(missing: Path) -> str:
    first_missing = [part for part in (missing, *missing.parents) if not os.path.exists(part)][-1]
    with suppress(OSError):
        if near := get_close_matches(first_missing.name, os.listdir(first_missing.parent), n=1):
            return f" Did you mean '{os.path.normpath(first_missing.parent / near[0])}'?"
    return ""
