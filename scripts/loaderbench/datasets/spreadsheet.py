"""Reads a text table as editors and spreadsheets save it."""

import codecs
import csv
import io
import unicodedata

from loaderbench.errors import UserError

DELIMITERS = ",;\t| "


def decode_text(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", errors="replace")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:  # what Excel writes on western Windows
        return data.decode("cp1252", errors="replace")


def rows_of(name: str, text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Each row that is not blank, with its line number and its cells trimmed."""
    text = unicodedata.normalize("NFC", text).rstrip("\x1a").replace("\0", "")
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
    except csv.Error as error:
        raise UserError(f"{name}, line {reader.line_num}: {error}. Is a quote open?") from error
    return [(line, cells) for line, cells in rows if any(cells)]
