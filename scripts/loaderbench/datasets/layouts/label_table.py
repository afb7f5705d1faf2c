"""Images with a table of file and label. The file column is the one that names real images."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from loaderbench.datasets.layouts.folders import has_class_folders
from loaderbench.datasets.layouts.image_finder import ImageFinder
from loaderbench.datasets.layouts.source import Source
from loaderbench.datasets.listing import Listing
from loaderbench.datasets.skipping import check_skipped
from loaderbench.datasets.splits import of_one_split
from loaderbench.datasets.spreadsheet import DELIMITERS, decode_text, rows_of
from loaderbench.datasets.tree import read_table
from loaderbench.errors import UserError, suggest
from loaderbench.model.source_files import is_image

LABEL_HEADINGS = ("label", "labels", "class", "classname", "category", "target", "classid")
CAPTION_HEADINGS = ("caption", "text")
_HEADINGS = (*LABEL_HEADINGS, *CAPTION_HEADINGS)
PROBED_CHARACTERS = 200_000

Row = tuple[int, list[str]]
Score = tuple[int, ...]


class Table(NamedTuple):
    name: str
    delimiter: str
    file_column: int
    header: list[str]  # empty if there is none
    first_line: int
    other_columns: list[int]


def is_label_table(source: Source) -> bool:
    if source.label_files or source.spec.label_column:
        return True
    if not source.tables_ending("csv", "tsv"):
        return False
    tables = list(_tables(source, ImageFinder(source.all_images)))
    if tables and has_class_folders(source) and all(_label_column(t, None) is None for t in tables):
        source.notes.append(
            f"{tables[0].name} has no clear label column; folders give the classes."
        )
        return False
    return bool(tables)


def read_label_table(source: Source) -> Listing:
    finder = ImageFinder(source.all_images)
    table = _only_table(source, list(_tables(source, finder)))
    column = _label_column(table, source.spec.label_column)
    if column is None:
        raise UserError(
            f"{table.name}: it is unclear which column holds the label. Set label_column to its "
            f"heading or number. Headings: {', '.join(table.header) or 'none'}."
        )
    is_caption = _heading("".join(table.header[column : column + 1])) in CAPTION_HEADINGS
    targets = _targets(source, table, column, is_caption, ImageFinder(source.images), finder)
    listed = set(targets) | {name for name, _reason in source.skipped}
    source.skipped += [
        (name, f"not in {table.name}") for name in source.images if name not in listed
    ]
    return source.listing("csv", targets.items(), "captions" if is_caption else "labels")


def _text(source: Source, name: str) -> str:
    return decode_text(read_table(name, source.tables[name]))


def _tables(source: Source, finder: ImageFinder) -> Iterator[Table]:
    names = list(source.label_files) or source.tables_ending("csv", "tsv")
    for name in names:
        start = _text(source, name)[:PROBED_CHARACTERS]
        shapes: list[tuple[Score, Table]] = []
        for delimiter in DELIMITERS if source.label_files else DELIMITERS.strip(" "):
            with suppress(UserError):
                shapes += _shapes(name, delimiter, rows_of(name, start, delimiter), finder)
        if shapes:
            yield max(shapes, key=lambda shape: shape[0])[1]


def _shapes(
    name: str, delimiter: str, rows: list[Row], finder: ImageFinder
) -> Iterator[tuple[Score, Table]]:
    """A scored reading for each column that names images."""
    for column in range(min(64, max((len(cells) for _line, cells in rows), default=0))):
        cells_here = [cells[column] if column < len(cells) else "" for _line, cells in rows]
        hits = [n for n, cell in enumerate(cells_here) if cell and finder.matches(cell)]
        used = {c for n in hits for c, cell in enumerate(rows[n][1]) if cell and c != column}
        if not used:
            continue
        first = hits[0]
        while first and is_image(cells_here[first - 1]):  # rows whose file is missing
            first -= 1
        headers = [cells for _line, cells in rows[:first] if sum(map(bool, cells)) > 1]
        named = [cells for cells in headers if any(_heading(c) in _HEADINGS for c in cells)]
        header = (named or headers or [[]])[-1]
        heading = _heading("".join(header[column : column + 1]))
        # A column of row numbers or of labels can match images that are named by number.
        score = (
            sum(is_image(cells_here[n]) for n in hits),
            heading not in _HEADINGS,
            len({cells_here[n] for n in hits}),
            bool(heading),
        )
        yield score, Table(name, delimiter, column, header, rows[first][0], sorted(used))


def _heading(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _only_table(source: Source, tables: list[Table]) -> Table:
    real = [table for table in tables if "submission" not in table.name.lower()] or tables
    names = of_one_split([table.name for table in real], source.spec.split, [])
    if not names:
        where = ", ".join(source.label_files) or "any CSV file"
        raise UserError(f"found no column of image names with labels beside it in {where}.")
    if len(names) > 1:
        raise UserError(
            f"{' and '.join(names[:2])} both name the images. Choose one with `labels`."
        )
    return next(table for table in real if table.name == names[0])


def _label_column(table: Table, wanted: str | None) -> int | None:
    headings = [_heading(cell) for cell in table.header]
    if wanted is not None:
        if _heading(wanted) in headings:
            return headings.index(_heading(wanted))
        if wanted.isdecimal() and int(wanted) - 1 in table.other_columns:
            return int(wanted) - 1
        raise UserError(
            f"label_column: {table.name} has no '{wanted}'. {suggest(wanted, table.header)}"
        )
    known = [headings.index(heading) for heading in _HEADINGS if heading in headings]
    # A column without a heading is the row number that pandas writes.
    others = [
        column
        for column in table.other_columns
        if not headings or any(headings[column : column + 1])
    ]
    return known[0] if known else others[0] if len(others) == 1 else None


def _targets(
    source: Source, table: Table, column: int, is_caption: bool, *finders: ImageFinder
) -> dict[str, str]:
    """The first finder knows the chosen split, and the second every image."""
    targets: dict[str, str] = {}
    rows = rows_of(table.name, _text(source, table.name), table.delimiter)
    lost: list[tuple[str, str]] = []
    for line, cells in (row for row in rows if row[0] >= table.first_line):
        where = f"{table.name}, line {line}"
        cell, label = (cells[c] if c < len(cells) else "" for c in (table.file_column, column))
        if table.header and cells == table.header[: len(cells)]:
            continue
        if not is_caption and "\n" in cell + label:
            raise UserError(f"{where}: a cell runs over several lines. Is a quote open?")
        if table.header and any(cells[len(table.header) :]):
            raise UserError(f"{where}: more cells than headings. Quote a value with a separator.")
        here, anywhere = (finder.matches(cell) for finder in finders)
        if anywhere and not set(here) & set(anywhere):
            continue  # of another split
        if len(here) > 1:
            raise UserError(f"{where}: '{cell}' could be {' or '.join(here[:2])}. Give its folder.")
        if not here or not label:
            lost.append(
                (here[0], f"no label in {where}") if here else (cell, f"no such file ({where})")
            )
        elif targets.setdefault(here[0], label) != label and not is_caption:
            raise UserError(f"{where}: {cell} has two labels, '{targets[here[0]]}' and '{label}'.")
    check_skipped(lost, len(targets) + len(lost), source.spec.max_skipped)
    source.skipped += lost
    return targets
