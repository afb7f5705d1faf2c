"""Boxes in a table's columns: four numbers in a row, or lists as Hugging Face stores them."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

Row = Mapping[str, Any]

# Headings, as `heading_of` spells them, and what the four numbers mean. A bare x and y are a
# corner for some tools, and the centre for others.
_QUADRUPLES = {
    ("xmin", "ymin", "xmax", "ymax"): "xyxy",
    ("x1", "y1", "x2", "y2"): "xyxy",
    ("bboxx1", "bboxy1", "bboxx2", "bboxy2"): "xyxy",
    ("left", "top", "right", "bottom"): "xyxy",
    ("xcenter", "ycenter", "width", "height"): "cxcywh",
    ("xcenter", "ycenter", "w", "h"): "cxcywh",
    ("cx", "cy", "w", "h"): "cxcywh",
    ("bboxx", "bboxy", "bboxwidth", "bboxheight"): None,
    ("xmin", "ymin", "width", "height"): "xywh",
    ("left", "top", "width", "height"): "xywh",
    ("x", "y", "w", "h"): None,
    ("x", "y", "width", "height"): None,
}
_BOX_KEYS = ("bbox", "bboxes", "boxes", "box")
_CLASS_KEYS = ("category", "categories", "label", "labels", "category_id", "class", "name")
CROWD_KEYS = ("iscrowd", "is_crowd", "IsGroupOf")
ONLY_CLASS = "object"


class BoxColumns(NamedTuple):
    columns: list[str]
    form: str | None  # None if the headings do not say
    found: Callable[[Row], list[tuple[Any, Any]]]  # four numbers each, and any class of its own


def box_columns(by_heading: Mapping[str, str], sample: Sequence[Row]) -> BoxColumns | None:
    for headings, form in _QUADRUPLES.items():
        if all(heading in by_heading for heading in headings):
            return _of_four([by_heading[heading] for heading in headings], form)
    for heading, column in by_heading.items():
        values = (row.get(column) for row in sample)
        if heading in _BOX_KEYS or any(map(_has_boxes, values)):
            first = next((row[column] for row in sample if row.get(column)), None)
            is_spelt_out = (
                isinstance(first, list) and isinstance(first[0], dict) and "xmin" in first[0]
            )
            return _of_one(column, "xyxy" if is_spelt_out else None)
    return None


def _of_four(columns: list[str], form: str | None) -> BoxColumns:
    def found(row: Row) -> list[tuple[Any, Any]]:
        cells = [row.get(column) for column in columns]
        return [] if all(cell in ("", None) for cell in cells) else [(cells, None)]

    return BoxColumns(columns, form, found)


def _of_one(column: str, form: str | None) -> BoxColumns:
    return BoxColumns([column], form, lambda row: _nested(row.get(column)))


def _has_boxes(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and any(key in first for key in _BOX_KEYS)


def _nested(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, str):
        value = json.loads(value if value.startswith("[") else f"[{','.join(value.split())}]")
    if not value:
        return []
    if isinstance(value, dict) and "xmin" in value:  # as in a manifest
        return [([value[key] for key in ("xmin", "ymin", "xmax", "ymax")], value.get("label"))]
    if isinstance(value, dict):
        boxes, classes = (
            next((value[key] for key in keys if key in value), None)
            for keys in (_BOX_KEYS, _CLASS_KEYS)
        )
        pairs = paired([box for box, _class in _nested(boxes)], classes)
        crowds = crowds_of(value, len(pairs))
        return [pair for pair, is_crowd in zip(pairs, crowds, strict=True) if not is_crowd]
    if isinstance(value[0], list | dict):
        return [pair for each in value for pair in _nested(each)]
    return [(value, None)]


def crowds_of(row: Row, count: int) -> list[bool]:
    """Says of each of a row's boxes whether it marks a crowd, and so not one object."""
    flags = next((row[key] for key in CROWD_KEYS if key in row), None)
    each = flags if isinstance(flags, list) else [flags] * count
    return [str(flag).lower() in ("1", "1.0", "true") for flag in each]


def paired(boxes: list[Any], classes: Any) -> list[tuple[Any, Any]]:
    """Pairs boxes with classes. `classes` is one for all the boxes, or a list with one for each."""
    each = classes if isinstance(classes, list) else [classes] * len(boxes)
    return list(zip(boxes, each, strict=True))


def as_xywh(cells: Sequence[Any], form: str) -> list[float]:
    """Converts four cells to left, top, width and height. Raises ValueError if they are no box."""
    x, y, third, fourth = numbers = [float(cell) for cell in cells]
    width, height = (third - x, fourth - y) if form == "xyxy" else (third, fourth)
    if not all(map(math.isfinite, numbers)) or min(width, height) < 0:
        raise ValueError(f"{numbers} is no box of the form {form}")
    return (
        [x - width / 2, y - height / 2, width, height]
        if form == "cxcywh"
        else [x, y, width, height]
    )
