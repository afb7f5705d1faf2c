"""Reads rows from text as editors and spreadsheets save it, from JSON and from parquet.

A text table may use commas, semicolons, tabs or bars, and a `.txt` file also spaces. Its header is
optional. Among tabs, quotes are plain text unless the whole file is quoted. JSON is a list of
records or a mapping from file to value, and past 64 MiB is read only if `labels` names it. A table
may have 1 GiB. Its names may lack folders and suffix. Two labels for one file, or a name that fits
two files, stop the run, and files without a row are skipped and listed.
"""

import csv
import io
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from loaderbench.errors import UserError
from loaderbench.sources.layouts.kaldi import kaldi_rows
from loaderbench.sources.layouts.source import Source
from loaderbench.workloads.source_files import suffix_of

RECORD_SUFFIXES = ("jsonl", "ndjson", "json", "parquet", "scp")
_QUOTED_CELL = re.compile(r' *"([^"]|"")*" *')

Line = tuple[int, list[str]]
Record = tuple[int, dict[str, Any]]


def lines_of(name: str, text: str, delimiter: str) -> Iterator[Line]:
    """Yields each row that is not blank, with the line where it starts and its cells trimmed."""
    text = unicodedata.normalize("NFC", text).rstrip("\x1a").replace("\0", "")
    is_plain = delimiter == "\t" and '"' in text and _quotes_are_text(text)
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=delimiter,
        skipinitialspace=True,
        quoting=csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL,
    )
    start = 1
    try:
        for row in reader:
            if any(cells := [cell.strip() for cell in row]):
                yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise UserError(f"{name}, line {start}: {error}. Is a quote open?") from error


def _quotes_are_text(text: str) -> bool:
    """Whether a table of tabs has its quotes as Common Voice does, and not as a spreadsheet does.

    A program that quotes cells wraps each that needs it whole, and doubles the quotes inside.
    """
    lines = [line for line in re.split(r"[\r\n]+", text) if line]
    if len({line.count("\t") for line in lines}) > 1:  # a cell may hold a tab, or a line break
        return False
    cells = [cell for line in lines for cell in line.split("\t") if '"' in cell or "," in cell]
    quoted = [cell for cell in cells if '"' in cell]
    if not all(map(_QUOTED_CELL.fullmatch, quoted)):
        return True
    is_for_commas = len(quoted) == len(cells) and all("," in cell for cell in quoted)
    is_for_all = all('"' in line for line in lines[1:])
    return not (is_for_commas or is_for_all or any('""' in cell for cell in quoted))


def records_of(source: Source, name: str, text: str) -> Iterator[Record]:
    if suffix_of(name) == "parquet":  # pyarrow is slow to import
        from loaderbench.sources.layouts.parquet_files import rows_without_images

        yield from enumerate(rows_without_images(source, name), 1)
    elif suffix_of(name) == "scp":
        yield from kaldi_rows(source, name)
    elif suffix_of(name) == "json" and not text.lstrip().partition("\n")[2].startswith('{"'):
        yield from enumerate(_records_in(_parsed(name, 1, text)), 1)
    else:
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            if line.strip() and isinstance(record := _parsed(name, number, line), dict):
                yield number, record


def _parsed(name: str, first_line: int, text: str) -> Any:
    try:
        return json.loads(text.rstrip())
    except (ValueError, RecursionError) as error:
        line = first_line + getattr(error, "lineno", 1) - 1
        raise UserError(f"{name}, line {line}: this is not valid JSON.") from error


def _records_in(document: Any) -> list[dict[str, Any]]:
    """A list of records, or a mapping from each file to its record or its one value."""
    if isinstance(document, dict):
        return [
            {"file": key, **value} if isinstance(value, dict) else {"file": key, "value": value}
            for key, value in document.items()
        ]
    items = document if isinstance(document, list) else []
    return [each if isinstance(each, dict) else {"file": each} for each in items]
