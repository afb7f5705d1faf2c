"""Checks a document against a JSON Schema, and says what is wrong in the user's terms."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from jsonschema import Draft202012Validator, ValidationError

from loaderbench.errors import UserError, suggest
from loaderbench.model.plain import Document

_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a mapping of keys to values",
    "string": "text",
}


_NUMBER_FAULTS = {
    "minimum": "is too small. The least valid value is",
    "maximum": "is too large. The greatest valid value is",
    "multipleOf": "is not a multiple of",
}


def validated(document: Any, schema: Document, origin: str = "") -> Any:
    """The document as its author meant it, or a UserError for its first fault."""
    document = _coerced(document, schema)
    errors = Draft202012Validator(schema).iter_errors(document)
    # A misspelt key also makes a required one missing; the misspelling is the cause.
    error = min(errors, key=lambda each: each.validator != "additionalProperties", default=None)
    if error:
        raise UserError(origin + _explain(error))
    return document


def _coerced(value: Any, schema: Document) -> Any:
    """Converts what people write: numbers as text from `--config`, and one value or "a,b" for a
    list.
    """
    kind = schema.get("type")
    if kind == ["integer", "array"]:  # a count, or names
        kind = "integer" if isinstance(value, int) or str(value).isdecimal() else "array"
    if kind == ["integer", "string"]:  # a number, or a word
        kind = "integer"
    if kind == "object" and isinstance(value, dict):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {str(key): _coerced(item, known.get(key, other)) for key, item in value.items()}
    if kind == "array" and value is not None and not isinstance(value, dict):
        if isinstance(value, str) and not schema.get("freeText"):
            value = [part.strip() for part in value.split(",")]
        items = value if isinstance(value, list) else [value]
        return [_coerced(item, schema.get("items", {})) for item in items]
    if kind in ("integer", "number") and isinstance(value, str | float):
        with suppress(ValueError):
            number = float(value)
            if not math.isfinite(number):
                return str(value)
            return int(number) if number.is_integer() else number
    if kind == "boolean" and isinstance(value, str):
        return {"true": True, "false": False}.get(value.lower(), value)
    if kind == "string" and type(value) in (int, float):
        return str(value)
    return value


def _explain(error: ValidationError) -> str:
    key = _dotted(error.absolute_path)
    given: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    match error.validator:
        case "additionalProperties":
            unknown = min(set(given) - set(schema["properties"]))
            key = _dotted([*error.absolute_path, unknown])
            return f"{key}: unknown key. {suggest(unknown, schema['properties'])}"
        case "enum":
            return f"{key}: '{given}' is not valid. {suggest(given, rule)}"
        case "type":
            found = "nothing" if given is None else repr(given)[:60]
            expected = " or ".join(
                _TYPE_NAMES[each] for each in ([rule] if isinstance(rule, str) else rule)
            )
            return f"{key}: expected {expected}, found {found}."
        case "minimum" | "maximum" | "multipleOf":
            return f"{key}: {given} {_NUMBER_FAULTS[error.validator]} {rule}."
        case "minItems" | "minLength":
            return f"{key}: must not be empty."
        case "uniqueItems":
            return (
                f"{key}: '{next(item for item in given if given.count(item) > 1)}' is there twice."
            )
        case "pattern":
            shown = re.sub(r"//.*@", "//...@", given)  # a URL may hold a password
            return f"{key}: '{shown}' is not valid. {schema['description']}"
        case "required":
            return (
                f"{key}: the key '{next(name for name in rule if name not in given)}' is missing."
            )
    return f"{key}: {error.message}."


def _dotted(path: Iterable[str | int]) -> str:
    return ".".join(part for part in path if isinstance(part, str)) or "top level"
