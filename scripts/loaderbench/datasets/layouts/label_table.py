"""The readings that a source's tables give: labels, captions, or a row for each box."""

from collections.abc import Iterator
from dataclasses import replace

from loaderbench.datasets.layouts.columns import Columns, Meaning, UnclearError, merge_combinations
from loaderbench.datasets.layouts.reading import Reading, Weight
from loaderbench.datasets.layouts.source import Source
from loaderbench.datasets.layouts.tables import SPREADSHEETS, Table, find_tables
from loaderbench.errors import UserError
from loaderbench.model.source_files import medium_of, suffix_of
from loaderbench.model.understood import Doubt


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
        _fill(reading, table, meaning, set(source.images))
        reading.weight = Weight.STATED if meaning.is_stated else implied
    except UserError as error:
        way_out = " Or set `layout: flat` to use no labels." * (not is_asked)
        reading.fault = f"{error}{way_out * isinstance(error, UnclearError)}"
        reading.targets = dict.fromkeys(source.images)
        return reading if is_spreadsheet or is_asked or reading.weight == Weight.STATED else None
    reading.why, reading.task = f"{table.name} has {meaning.said}", meaning.task
    reading.layout += "-boxes" * (meaning.task == "boxes")
    reading.unused_columns = columns.unused(meaning)
    reading.boxes_are_shares = meaning.boxes_are_shares
    # A list of the classes by number also matches the first few images, if those are numbered.
    is_by_chance = not (
        meaning.is_stated
        or 2 * len(reading.targets) >= len(source.images)
        or any(medium_of(str(row.get(table.file_column))) for row in table.sample)
    )
    return None if not reading.targets or (is_by_chance and not is_asked) else reading


def _fill(reading: Reading, table: Table, meaning: Meaning, chosen: set[str]) -> None:
    targets, join, further = reading.targets, table.join(), list[str]()
    says_more = bool(set(table.other_columns) - set(meaning.columns))
    for where, row, image, split in table.joined(join):
        if (image and image not in chosen) or (split and split != table.source.split):
            continue
        cell = row.get(table.file_column)
        try:
            target = meaning.target(row)
        except ValueError as error:
            raise UserError(f"{where}: {error}.") from error
        if table.delimiter and "\n" in f"{cell}{target if meaning.task == 'labels' else ''}":
            raise UserError(f"{where}: a cell runs over several lines. Is a quote open?")
        if not image:
            if not table.source.spec.in_place:  # there, only a part of the files was looked at
                reading.lost.append((str(cell), f"no such file ({where})"))
        elif target is None:
            reading.lost.append((image, f"no label in {where}"))
        elif meaning.task == "boxes":
            targets.setdefault(image, []).extend(target)
        elif image not in targets:
            targets[image] = target
        elif targets[image] != target and meaning.task == "labels":
            raise UserError(f"{where}: {cell} has two labels, '{targets[image]}' and '{target}'.")
        elif targets[image] != target or says_more:
            further.append(where)
    if further:
        reading.notes.append(
            Doubt(
                f"Not used: further rows for one file ({len(further):,}), such as {further[0]}. "
                "The whole file is stored with the target of its first row."
            )
        )
    remarks = meaning.notes + merge_combinations(table.name, targets, meaning) + join.remarks()
    reading.notes += dict.fromkeys(remarks)
