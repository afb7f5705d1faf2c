"""Takes this machine's paths and the names of the user's samples out of what a report shows."""

import json
import os
import re
import shlex
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import Any

from loaderbench import ROOT
from loaderbench.model.plain import from_plain, to_json
from loaderbench.model.tables import Tables
from loaderbench.system.command_line import command_name

PATH, FILE = "[path]", "[file]"
_NOT_PRIVATE = r"(?!(?:dev|proc|sys)/)"
_PART = r"[^\s'\"<>(),;]"
# Python quotes the paths in its errors, so one with spaces can be told from the words after it.
_QUOTED = re.compile(r"""(?<=(['"]))(?:(?!\1).)+(?=\1)""")
_ABSOLUTE = re.compile(
    rf"(?:file://|(?<![\w/.\]*])(?<!:(?=//)))/{_NOT_PRIVATE}(?={_PART}*/)\.?\w{_PART}*"
)
_FILE_NAME = re.compile(rf"{_PART}+\.\w{{3,4}}\b")


def redacted(tables: Tables, sample_suffixes: Collection[str]) -> Tables:
    return from_plain(Tables, _Redactor(tables, sample_suffixes).apply(json.loads(to_json(tables))))


def _portable(command: str) -> str:
    """The command as it is typed in the folder of the run."""
    _program, verb, record = shlex.split(command)
    return shlex.join([command_name(is_portable=True), verb, _from_here(record)])


def _from_here(record: str) -> str:
    _folder, results, rest = record.rpartition("results/")
    return results + rest


class _Redactor:
    def __init__(self, tables: Tables, sample_suffixes: Collection[str]) -> None:
        self._suffixes = sample_suffixes
        places = [str(Path.cwd()), str(ROOT), *(each.path for each in tables.storages.values())]
        for spec in (each.spec for each in tables.datasets):
            places += [spec.source or "", spec.labels or "", spec.tokenizer or ""]
        # These may hold spaces, which would end a match of the general pattern.
        folders = sorted({each for each in places if each.count("/") > 1 and os.path.isabs(each)})
        self._known = re.compile("|".join(map(re.escape, reversed(folders))) or "$^")
        self._redacted = cache(self._text)  # most texts are in every row

    def apply(self, value: Any) -> Any:
        if isinstance(value, dict):
            if command := value.get("export_command"):
                value = value | {"export_command": _portable(command)}
            return {key: self.apply(each) for key, each in value.items()}
        if isinstance(value, list):
            return list(map(self.apply, value))
        return self._redacted(value) if isinstance(value, str) else value

    def _text(self, text: str) -> str:
        text = _QUOTED.sub(self._without_quoted, self._known.sub("/known/place", text))
        text = _ABSOLUTE.sub(lambda found: _shortened(found[0]), text)
        if " " not in text:  # a name of the config, which other fields refer to
            return text
        return _FILE_NAME.sub(self._without_sample, text)

    def _without_quoted(self, found: re.Match[str]) -> str:
        return _shortened(found[0]) if _ABSOLUTE.match(found[0]) else self._without_sample(found)

    def _without_sample(self, found: re.Match[str]) -> str:
        _stem, dot, suffix = found[0].rpartition(".")
        return FILE if dot and suffix.lower() in self._suffixes else found[0]


def _shortened(path: str) -> str:
    """A traceback is of no use without the names of its Python files."""
    name = path.rpartition("/")[2]
    return f"{PATH}/{name}" if re.search(r"\.py\b", name) else PATH
