"""Converts our types to and from JSON, since we install no package into a library's Python."""

import json
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cache
from pathlib import Path
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

T = TypeVar("T")

# JSON or YAML whose shape is not ours to fix: a config before it is checked, or a chart's spec.
Document = dict[str, Any]


def to_json(value: object, **options: Any) -> str:
    return json.dumps(
        value, default=lambda v: str(v) if isinstance(v, Path) else vars(v), **options
    )


def canonical(value: object) -> str:
    return to_json(value, sort_keys=True, separators=(",", ":"))


def from_plain(kind: type[T], value: object) -> T:
    """Builds a type from JSON values.

    Unknown keys are ignored, and absent ones get their defaults.
    """
    return _reader(kind)(value)  # type: ignore[arg-type]


def fields_of(kind: type, source: object, **changes: object) -> Document:
    """The values that `source` has for the fields of `kind`, to build a related type from."""
    return {each.name: getattr(source, each.name) for each in fields(kind)} | changes


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is UnionType and inner[1:] == (type(None),):
        read = _reader(inner[0])
        return lambda value: None if value is None else read(value)
    if origin is list and (read := _reader(inner[0])) is not _as_it_is:
        return lambda values: list(map(read, values))
    if origin is dict and (read := _reader(inner[1])) is not _as_it_is:
        return lambda values: {key: read(value) for key, value in values.items()}
    if is_dataclass(kind):
        return lambda values: _build(kind, values)
    return kind if kind is Path or isinstance(kind, type(Enum)) else _as_it_is


def _build(kind: Any, values: Mapping[str, Any]) -> Any:
    if hasattr(kind, "subclass_for"):
        kind = kind.subclass_for(values)
    readers = _field_readers(kind)
    return kind(**{key: readers[key](value) for key, value in values.items() if key in readers})


@cache
def _field_readers(kind: Any) -> dict[str, Callable[[Any], Any]]:
    hints = get_type_hints(kind)
    return {each.name: _reader(hints[each.name]) for each in fields(kind)}


def _as_it_is(value: Any) -> Any:
    return value
