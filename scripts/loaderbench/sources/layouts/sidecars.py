"""A label or a caption in a small file for each image, as WebDataset and img2dataset have it.

`sidecars` and `img2dataset` have a `.cls`, `.txt` or `.json` file for each image: beside it, in a
parallel folder or in WebDataset shards.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from loaderbench.errors import UserError
from loaderbench.sources.layouts.columns import Columns, Meaning, UnclearError, merge_combinations
from loaderbench.sources.layouts.reading import Reading, Weight
from loaderbench.sources.layouts.source import Source, spread
from loaderbench.sources.layouts.twins import twins_in_split
from loaderbench.sources.names import stem_of

LOOKED_AT = 100
# In the order of preference, with the heading that each stands for.
_ENDINGS = {
    **dict.fromkeys(("cls", "cls2", "class", "label", "index"), "label"),
    **dict.fromkeys(("txt", "text", "caption", "tags"), "caption"),
    "json": "",
}
_IMG2DATASET_KEY = re.compile(r"\d{6,}")
_COORDINATES = re.compile(r"(\w+\s+)?([-+\d.e]+[\s,]+){3,}[-+\d.e]+.*", re.DOTALL)


def sidecars(source: Source) -> Iterator[Reading]:
    asked = (source.spec.label_column or "").lower()
    endings = {asked: _ENDINGS.get(asked, asked), "json": ""} if asked else _ENDINGS
    for ending, heading in endings.items():
        twins = twins_in_split(source, ending)
        if twins and (source.spec.layout or 2 * len(twins) > len(source.samples)):
            columns = _columns(source, twins, ending, heading)
            if columns and (meaning := _meaning(columns)):
                yield _reading(source, twins, ending, columns, meaning)
                return


def _rows(source: Source, files: Sequence[str], heading: str) -> Iterator[tuple[str, Any]]:
    """A file's row, or the UserError that it gave."""
    for name, data in source.read_all(files):
        try:
            text = source.text.decode(name, data).strip()
            row = {heading: text} if heading else json.loads(text)
            yield name, row if isinstance(row, dict) else {"label": row}
        except UserError as error:
            yield name, error
        except (ValueError, RecursionError):
            yield name, UserError(f"{name} is not valid JSON")


def _columns(source: Source, twins: dict[str, str], ending: str, heading: str) -> Columns | None:
    probed = [row for _name, row in _rows(source, spread(list(twins.values()), LOOKED_AT), heading)]
    if not (rows := [row for row in probed if isinstance(row, dict)]) and heading:
        raise probed[0]
    spec = replace(source.spec, label_column=heading) if heading else source.spec
    if heading == "caption":
        texts = [row[heading] for row in rows if row[heading]]
        if not texts or 2 * sum(bool(_COORDINATES.fullmatch(t)) for t in texts) > len(texts):
            return None
        if 2 * len(set(texts)) <= len(texts) and all(len(text.split()) == 1 for text in texts):
            rows, spec = [{"label": text} for text in texts], replace(spec, label_column=None)
    names = list(dict.fromkeys(key for row in rows for key in row))
    return Columns(f"the .{ending} files", names, rows, spec)


def _meaning(columns: Columns) -> Meaning | None:
    try:
        return columns.meaning()
    except UnclearError:
        if columns.spec.layout:
            raise
        return None


def _reading(
    source: Source, twins: dict[str, str], ending: str, columns: Columns, meaning: Meaning
) -> Reading:
    is_json = ending == "json"
    is_keyed = all(_IMG2DATASET_KEY.fullmatch(stem_of(name)) for name in twins)
    is_sure = meaning.task == "labels" or is_keyed or bool(source.shards)
    reading = Reading(
        layout="img2dataset" if is_keyed else "sidecars",
        why=f"each sample has a .{ending} file with {meaning.said if is_json else meaning.task}",
        weight=(Weight.STATED if is_sure else Weight.IMPLIED) if meaning.is_stated else Weight.WEAK,
        task=meaning.task,
        targets={},
        uses=set(twins.values()),
        unused_columns=columns.unused(meaning),
        lacking=f"no .{ending} file beside it",
        boxes_are_shares=meaning.boxes_are_shares,
        yields_to_folders=ending != "cls",
    )
    found: dict[str, Any] = {}
    for name, row in _rows(source, list(twins.values()), "" if is_json else columns.names[0]):
        try:
            found[name] = row if isinstance(row, UserError) else meaning.target(row)
        except ValueError as error:
            found[name] = UserError(f"{name}: {error}")
    for image, name in twins.items():
        target = "" if found[name] is None and meaning.task == "captions" else found[name]
        if target is None or isinstance(target, UserError):
            reading.lost.append((image, str(target or f"no label in {name}")))
        else:
            reading.targets[image] = target
    reading.notes = meaning.notes + merge_combinations(columns.table, reading.targets, meaning)
    return reading
