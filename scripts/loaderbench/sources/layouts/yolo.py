"""YOLO: a text file for each image, with a class and a box in shares of the image on each line.

`yolo` takes its classes from a YAML file's `names` or from `classes.txt`. An outline gives the box
around it, and an image without a file has no boxes.
"""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from loaderbench.errors import UserError
from loaderbench.sources.layouts.box_columns import as_xywh
from loaderbench.sources.layouts.reading import Reading, Weight
from loaderbench.sources.layouts.source import Source, spread
from loaderbench.sources.layouts.twins import twins_in_split
from loaderbench.system.yaml_limits import refuse_oversized_yaml

LOOKED_AT = 50
_ROW = re.compile(r"\s*\d+(\.0*)?(\s+-?[01]?\.?\d*(e-?\d+)?){4}(\s|$)")
_NAME_LISTS = re.compile(r"(classes|labels)\.txt|.*\.(names|labels)")


class _Names(NamedTuple):
    file: str | None = None
    by_number: dict[int, str] | None = None
    has_keypoints: bool = False


def yolo(source: Source) -> Iterator[Reading]:
    if not (twins := twins_in_split(source, "txt")):
        return
    probed = source.read_all(spread(list(twins.values()), LOOKED_AT))
    texts = [text for _name, data in probed if (text := source.text.glance(data).strip())]
    if 2 * sum(bool(_ROW.match(text)) for text in texts) <= len(texts):
        return
    names = _class_names(source)
    if not (names.file or source.spec.layout or 2 * len(twins) > len(source.samples)):
        return
    notes = []
    if any(len(row.split()) > 6 for text in texts for row in text.splitlines()):
        text = "Not used: outlines or keypoints. `layout: yolo` takes the boxes around them."
        notes.append(source.doubt(text))
    boxes = {
        name: list(_boxes(name, source.text.decode(name, data), names))
        for name, data in source.read_all(twins.values())
    }
    # In place, the file of an image may lie in the part that was not looked at.
    images = twins if source.spec.in_place else source.samples
    if bare := len(images) - len(twins):
        notes.append(f"{bare:,} images have no .txt file, and so no boxes, as in YOLO.")
    yield Reading(
        layout="yolo",
        why="the images have .txt files of YOLO's boxes"
        + (f", and {names.file} names the classes" if names.file else ""),
        weight=Weight.STATED,
        task="boxes",
        targets={name: boxes.get(twins.get(name, ""), []) for name in images},
        uses={*boxes, *filter(None, [names.file])},
        notes=notes,
        lacking="its .txt file was not looked at",
        boxes_are_shares=True,
        yields_to_folders=not names.file,
    )


def _class_names(source: Source) -> _Names:
    for name in sorted(source.ending("yaml", "yml"), key=lambda n: (not source.may_label(n), n)):
        with suppress(yaml.YAMLError, TypeError, KeyError, ValueError):
            refuse_oversized_yaml(name, text := source.text_of(name))
            # The base loader keeps a class called `no` or `007` as text.
            document = yaml.load(text, yaml.BaseLoader)
            names = document["names"]
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return _Names(name, {int(n): str(each) for n, each in pairs}, "kpt_shape" in document)
    for name in source.ending("txt", "names", "labels"):
        if _NAME_LISTS.fullmatch(posixpath.basename(name).lower()):
            lines = source.text_of(name).strip().splitlines()
            return _Names(name, dict(enumerate(map(str.strip, lines))))
    return _Names()


def _boxes(name: str, text: str, names: _Names) -> Iterator[list[Any]]:
    for line, row in enumerate(text.splitlines(), 1):
        try:
            if row.strip():
                yield _box([float(word) for word in row.split()], names)
        except (ValueError, OverflowError) as error:
            raise UserError(f"{name}, line {line}: {error}.") from error


def _box(row: list[float], names: _Names) -> list[Any]:
    number, values = int(row[0]), row[1:]
    if len(values) < 4 or max(map(abs, values[:4])) > 2:
        raise ValueError("YOLO needs a class and four numbers from 0 to 1")
    if names.by_number and number not in names.by_number:
        raise ValueError(f"{names.file} has no class {number}")
    label = names.by_number[number] if names.by_number else str(number)
    if len(values) == 4 or len(values) % 2 or names.has_keypoints:
        return [*as_xywh(values[:4], "cxcywh"), label]
    xs, ys = values[::2], values[1::2]  # an outline
    return [*as_xywh([min(xs), min(ys), max(xs), max(ys)], "xyxy"), label]
