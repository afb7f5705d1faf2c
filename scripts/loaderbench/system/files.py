"""Writes text files and tables."""

import csv
import io
import os
from collections.abc import Iterable, Sequence
from pathlib import Path


def write_text(path: Path, text: str) -> None:
    """Writes through a rename, so that a killed job leaves no partial file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text, encoding="utf-8", errors="replace")
    os.replace(partial, path)


def csv_table(names: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([names, *(map(_cell, row) for row in rows)])
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, float):
        return round(value) if abs(value) >= 1e6 or value.is_integer() else float(f"{value:.6g}")
    if isinstance(value, str):
        # A spreadsheet would run these as formulas.
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return value
