"""The readings that a source's tables give: labels, captions, or a row for each box.

`csv` is a table in CSV, TSV, text, JSON or parquet, with a column that names the samples.
`csv-boxes` has a row for each box, or a column of `objects`.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from loaderbench.errors import UserError
from loaderbench.model.understood import Doubt
from loaderbench.sources.layouts.columns import Columns, Meaning, UnclearError, merge_combinations
from loaderbench.sources.layouts.reading import Reading, Weight
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.layouts.tables import SPREADSHEETS, Table, find_tables
from loaderbench.workloads.source_files import medium_of, suffix_of


def label_tables(source: Source) -> Iterator[Reading]:
    tables = [t for t in source.once(find_tables) if t.other_columns]
    if not source.label_files:
        tables = [each for each in tables if "submission" not in each.name.lower()]
    own = [each for each in tables if source.may_label(each.name)]
    # One train.csv may label the images that were later moved to a folder of another split.
    for candidates in (own, [] if source.label_files else [t for t in tables if t not in own]):
        found = [reading for table in candidates if (reading := _reading(source, table))]
        if found:
            yield from found
            return


def _reading(source: Source, table: Table) -> Reading | None:
    spec, is_spreadsheet = source.spec, suffix_of(table.name) in SPREADSHEETS
    is_asked = bool(source.label_files or spec.layout or spec.label_column)
    reading = Reading(
        layout="csv",
        why="",
        weight=Weight.DOUBTFUL,
        targets={},
        file=table.name,
        uses={table.name},
        lacking=f"not in {table.name}",
        yields_to_folders=not is_spreadsheet,
    )
    if (number := spec.label_column or "").isdecimal() and number not in table.headings:
        spec = replace(spec, label_column="".join(table.headings[int(number) - 1 :][:1]) or number)
    columns = Columns(table.name, table.other_columns, table.sample, spec)
    try:
        meaning = columns.meaning()
        if meaning is None or (spec.layout == "csv-boxes" and meaning.task != "boxes"):
            return None
        implied = Weight.IMPLIED if is_spreadsheet else Weight.WEAK
        reading.weight = Weight.STATED if meaning.is_stated else Weight.DOUBTFUL
        _fill(reading, table, meaning, set(source.samples))
        reading.weight = Weight.STATED if meaning.is_stated else implied
    except UserError as error:
        way_out = "" if is_asked else " Or set `layout: flat` to use no labels."
        reading.fault = f"{error}{way_out * isinstance(error, UnclearError)}"
        reading.targets = dict.fromkeys(source.samples)
        return reading if is_spreadsheet or is_asked or reading.weight == Weight.STATED else None
    reading.why, reading.task = f"{table.name} has {meaning.said}", meaning.task
    if meaning.task == "boxes":
        reading.layout += "-boxes"
    reading.unused_columns = columns.unused(meaning)
    reading.boxes_are_shares = meaning.boxes_are_shares
    # A list of the classes by number also matches the first few images, if those are numbered.
    is_by_chance = not (
        meaning.is_stated
        or 2 * len(reading.targets) >= len(source.samples)
        or any(medium_of(str(row.get(table.file_column))) for row in table.sample)
    )
    return None if not reading.targets or (is_by_chance and not is_asked) else reading


def _target_in(row: Any, where: str, table: Table, meaning: Meaning) -> Any:
    try:
        target = meaning.target(row)
    except ValueError as error:
        raise UserError(f"{where}: {error}.") from error
    label = target if meaning.task == "labels" else ""
    if table.delimiter and "\n" in f"{row.get(table.file_column)}{label}":
        raise UserError(f"{where}: a cell runs over several lines. Is a quote open?")
    return target


def _segment_in(row: Any, where: str, table: Table) -> tuple[float, float]:
    cells = [row.get(column) for column in table.segment_columns]
    with suppress(TypeError, ValueError):
        offset, duration = (float(cell or 0) for cell in cells)
        if 0 <= offset < math.inf and (0 < duration < math.inf or cells[1] in (None, "")):
            return offset, duration
    raise UserError(f"{where}: its offset and its duration must be numbers of seconds.")


def _add_segment(reading: Reading, file: str, segment: Any, target: Any, where: str) -> None:
    reading.targets.setdefault(file, target)
    if reading.segments.setdefault(file, {}).setdefault(segment, target) != target:
        raise UserError(f"{where}: this segment of {file} has another target in an earlier row.")


def _fill(reading: Reading, table: Table, meaning: Meaning, chosen: set[str]) -> None:
    targets, join, further = reading.targets, table.join(), list[str]()
    says_more = bool(set(table.other_columns) - set(meaning.columns))
    for where, row, image, split in table.joined(join):
        if (image and image not in chosen) or (split and split != table.source.split):
            continue
        cell = row.get(table.file_column)
        target = _target_in(row, where, table, meaning)
        if not image:
            is_lost = not table.source.spec.in_place  # of which only a part was looked at
            reading.lost += [(str(cell), f"no such file ({where})")] * is_lost
        elif target is None:
            reading.lost.append((image, f"no label in {where}"))
        elif table.segment_columns:
            _add_segment(reading, image, _segment_in(row, where, table), target, where)
        elif meaning.task == "boxes":
            targets.setdefault(image, []).extend(target)
        elif image not in targets:
            targets[image] = target
        elif targets[image] != target and meaning.task == "labels":
            raise UserError(f"{where}: {cell} has two labels, '{targets[image]}' and '{target}'.")
        elif targets[image] != target or says_more:
            further.append(where)
    reading.notes += _doubts_about(further)
    remarks = meaning.notes + merge_combinations(table.name, targets, meaning) + join.remarks()
    reading.notes += dict.fromkeys(remarks)


def _doubts_about(further_rows: list[str]) -> list[Doubt]:
    if not further_rows:
        return []
    return [
        Doubt(
            f"Not used: further rows for one file ({len(further_rows):,}), such as "
            f"{further_rows[0]}. The whole file is stored with the target of its first row."
        )
    ]
