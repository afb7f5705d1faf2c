"""Finds a source's tables and lists. A file is one if a column of it names real images."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any

from loaderbench.errors import UserError
from loaderbench.sources.layouts import columns
from loaderbench.sources.layouts.coco import coco_files
from loaderbench.sources.layouts.columns import heading_of
from loaderbench.sources.layouts.image_finder import Join
from loaderbench.sources.layouts.source import Source, spread
from loaderbench.sources.layouts.table_files import (
    RECORD_SUFFIXES,
    Line,
    Record,
    lines_of,
    records_of,
)
from loaderbench.sources.layouts.twins import whole_files
from loaderbench.sources.names import names_a_mask, stem_of, words_of
from loaderbench.sources.splits import TEST, split_mentioned
from loaderbench.sources.tree import reading
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench.workloads.source_files import medium_of, suffix_of

SPREADSHEETS = ("csv", "tsv")
PROBED_CHARACTERS, PROBED_RECORDS, PROBED_ROWS, MOST_COLUMNS = 200_000, 5000, 500, 64
LARGEST_JSON = 64 * 2**20
_HEADINGS = (*columns.LABEL_HEADINGS, *columns.CAPTION_HEADINGS)

Score = tuple[int, ...]


@dataclass
class Table:
    source: Source = field(repr=False)
    name: str
    headings: list[str]  # a column without one has its number from 1
    file_column: str
    sample: list[dict[str, Any]]
    loose: bool
    delimiter: str = ""  # none for records
    header: list[str] = field(default_factory=list)  # as it was written
    first_line: int = 1

    @property
    def split(self) -> str | None:
        return split_of_table(self.name)

    @cached_property
    def split_column(self) -> tuple[str, Callable[[Any], str | None]] | None:
        return columns.split_column(
            [h for h in self.headings if h != self.file_column], self.sample
        )

    @cached_property
    def segment_columns(self) -> list[str]:
        """Those of a segment's start and length, if the rows are segments."""
        by_heading = {heading_of(each): each for each in self.headings}
        if "offset" in by_heading and medium_named(self.source.spec.medium).can(
            Capability.SEGMENTS
        ):
            return [by_heading["offset"], by_heading.get("duration", "")]
        return []

    @cached_property
    def other_columns(self) -> list[str]:
        """The further columns that hold anything, except pandas' unnamed row numbers."""
        taken = {
            self.file_column,
            self.split_column and self.split_column[0],
            *self.segment_columns,
        }
        if self.header:
            taken |= {h for h, cell in zip(self.headings, self.header, strict=False) if not cell}
        filled = {h for row in self.sample for h, value in row.items() if value not in ("", None)}
        return [each for each in self.headings if each in filled - taken]

    def join(self) -> Join:
        return Join(self.source.finder, self.name, self.split, self.loose)

    def joined(self, join: Join) -> Iterator[tuple[str, dict[str, Any], str | None, str | None]]:
        """Yields each row with its place in the file, and its sample and split where it
        has those.
        """
        unit = "row" if suffix_of(self.name) in ("json", "parquet") else "line"
        for line, row in self._rows():
            where = f"{self.name}, {unit} {line}"
            split = self.split_column and self.split_column[1](row.get(self.split_column[0]))
            try:
                image = join.image_of(str(row.get(self.file_column, "")), split)
            except ValueError as error:
                raise UserError(f"{where}: {error}.") from error
            yield where, row, image, split

    def _rows(self) -> Iterator[Record]:
        text = "" if suffix_of(self.name) == "parquet" else self.source.text_of(self.name)
        if not self.delimiter:
            yield from records_of(self.source, self.name, text)
            return
        for line, cells in lines_of(self.name, text, self.delimiter):
            if line < self.first_line or cells == self.header[: len(cells)]:
                continue
            if any("\n" in cell and self._swallows_rows(cell) for cell in cells):
                raise UserError(
                    f"{self.name}, line {line}: a cell runs over the next rows. Is a quote open?"
                )
            if self.header and any(cells[len(self.header) :]):
                raise UserError(
                    f"{self.name}, line {line}: more cells than headings. Quote a value that "
                    "holds a separator."
                )
            yield line, dict(zip(self.headings, cells, strict=False))

    def _swallows_rows(self, cell: str) -> bool:
        place = self.headings.index(self.file_column)
        later = (line.split(self.delimiter) for line in cell.splitlines()[1:])
        named = (cells[place].strip(' "') for cells in later if len(cells) > max(1, place))
        return any(self.source.finder.matches(n, self.name, self.split, self.loose) for n in named)


def split_of_table(name: str) -> str | None:
    """The split that a table's name implies. Kaggle's sample submission lists the test set."""
    return TEST if "submission" in name.lower() else split_mentioned(name)


def find_tables(source: Source) -> list[Table]:
    suffixes = (*SPREADSHEETS, "txt", *RECORD_SUFFIXES)
    names = [name for suffix in suffixes for name in whole_files(source, suffix)]
    names += source.label_files if len(source.label_files) == 1 else []
    passed = set(source.once(coco_files))
    passed |= {n for n in source.ending("parquet") if stem_of(n).isdecimal()}  # img2dataset's
    passed |= {n for n in names if _is_huge_json(source, n) and n not in source.label_files}
    wanted = sorted(set(names) - passed, key=lambda name: source.files[name].order)
    return [table for name in wanted if (table := _table_in(source, name))]


def _is_huge_json(source: Source, name: str) -> bool:
    """Whether a JSON file is too large to parse whole for a mere look."""
    file = source.files[name]
    with reading(name):
        return suffix_of(name) == "json" and file.container.size(file.key) > LARGEST_JSON


def _table_in(source: Source, name: str) -> Table | None:
    text = "" if suffix_of(name) == "parquet" else source.text.glance(source.bytes_of(name))
    for loose in (False, True):
        read = _of_records if suffix_of(name) in RECORD_SUFFIXES else _of_text
        if shapes := list(read(source, name, text, loose)):
            return max(shapes, key=lambda shape: shape[0])[1]
    return None


def _hits(source: Source, name: str, cells: Sequence[str], loose: bool) -> list[int]:
    """A file of a kind that is often something else must name images in most rows."""
    split, finder = split_of_table(name), source.finder
    found = [n for n, cell in enumerate(cells) if cell and finder.matches(cell, name, split, loose)]
    is_meant = suffix_of(name) in (*SPREADSHEETS, "jsonl") or name in source.label_files
    is_spelt_out = any(medium_of(cells[n]) or "/" in cells[n] for n in found)
    return found if is_meant or is_spelt_out or 2 * len(found) >= len(cells) else []


def _score(source: Source, column: str, named: list[str]) -> Score:
    """A column of row numbers or of labels can match images that are named by number."""
    return (
        heading_of(column) == heading_of(source.spec.image_column or "?"),
        sum(bool(medium_of(name)) for name in named),
        heading_of(column) not in _HEADINGS and not names_a_mask(column),
        len(set(named)),
        not column.isdecimal(),
    )


def _probed(rows: list[Any]) -> list[Any]:
    return [*rows[:PROBED_ROWS], *spread(rows[PROBED_ROWS:], PROBED_ROWS)]


def _until_a_fault(rows: Iterator[Any]) -> list[Any]:
    """The rows before the first fault, which is reported later if the table is needed."""
    kept = []
    with suppress(UserError):
        for row in rows:
            kept.append(row)
    return _probed(kept)


def _of_records(source: Source, name: str, text: str, loose: bool) -> Iterator[tuple[Score, Table]]:
    records = islice(records_of(source, name, text), PROBED_RECORDS)
    rows = [row for _number, row in _until_a_fault(records)]
    headings = list(dict.fromkeys(heading for row in rows for heading in row))
    for column in headings[:MOST_COLUMNS]:
        cells = [str(v) if isinstance(v := row.get(column), str | int) else "" for row in rows]
        if hits := _hits(source, name, cells, loose):
            table = Table(source, name, headings, column, rows, loose)
            yield _score(source, column, [cells[n] for n in hits]), table


def _of_text(source: Source, name: str, text: str, loose: bool) -> Iterator[tuple[Score, Table]]:
    start = text[:PROBED_CHARACTERS].rpartition("\n")[0] if text[PROBED_CHARACTERS:] else text
    has_spaces = suffix_of(name) not in SPREADSHEETS or name in source.label_files
    delimiters = ",;\t| " if has_spaces else ",;\t|"
    for delimiter in [d for d in delimiters if d in start] + ["\x1f"]:
        lines = _until_a_fault(lines_of(name, start, delimiter))
        width = max((len(cells) for _line, cells in lines), default=0)
        for place in range(min(MOST_COLUMNS, width)):
            cells = [each[place] if place < len(each) else "" for _line, each in lines]
            if not (hits := _hits(source, name, cells, loose)):
                continue
            header, first = _header_above(lines, cells, hits[0])
            headings = _headings(header or _implied_header(name, lines[hits[0]][1], place), width)
            rows = [dict(zip(headings, each, strict=False)) for _line, each in lines[first:]]
            shape = delimiter, header, lines[first][0]
            table = Table(source, name, headings, headings[place], rows, loose, *shape)
            yield _score(source, headings[place], [cells[n] for n in hits]), table


def _header_above(lines: list[Line], file_cells: list[str], first: int) -> tuple[list[str], int]:
    """The table's header, and the first row under it. A row whose file is missing is no header."""

    def pattern(cell: str) -> str:
        return "".join(filter(lambda letter: not letter.isdecimal(), cell))

    def is_data(cell: str) -> bool:
        return bool(medium_of(cell)) or (bool(cell) and pattern(cell) == pattern(file_cells[first]))

    while first and is_data(file_cells[first - 1]):
        first -= 1
    least = min(2, sum(map(bool, lines[first][1])))
    above = [cells for _line, cells in lines[:first] if sum(map(bool, cells)) >= least]
    named = [cells for cells in above if any(heading_of(cell) in _HEADINGS for cell in cells)]
    worded = [cells for cells in above if not any(map(str.isdecimal, cells))]
    return (named or worded or above or [[]])[-1], first


def _implied_header(name: str, cells: list[str], place: int) -> list[str]:
    """The header of a well-known table that has none: CelebA's splits, or RetinaNet's boxes."""
    are_numbers = [cell.replace(".", "", 1).isdecimal() for cell in cells]
    if place == 0 and are_numbers[1:] == [True] * 4 + [False]:
        return ["file", "x1", "y1", "x2", "y2", "label"]
    words = {"partition", "split"} & set(words_of(stem_of(name)))
    return ["file", min(words)] if words and (place, len(cells)) == (0, 2) else []


def _headings(header: list[str], width: int) -> list[str]:
    padded = header + [""] * (width - len(header))
    return [
        cell if cell and cell not in padded[: number - 1] else str(number)
        for number, cell in enumerate(padded, 1)
    ]
