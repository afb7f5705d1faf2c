"""What a table's columns mean, whether it is a CSV file, parquet, JSON or a shard's fields.

Labels come from a column `label`, `class`, `category` or `target`, from a ClassLabel, or from a
column of 0 and 1 for each class. Several labels in a row make a class for each combination.
Captions come from `caption`, `text`, `prompt` or `transcript`. Boxes come from four columns such as
`xmin`, or from `bbox` or `objects`, in pixels or in shares of the image. Otherwise the one other
column counts, unless it holds ids, measurements or run-length masks.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from loaderbench.errors import UserError, suggest
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.understood import Doubt
from loaderbench.sources.layouts.box_columns import (
    CROWD_KEYS,
    ONLY_CLASS,
    BoxColumns,
    Row,
    as_xywh,
    box_columns,
    crowds_of,
    paired,
)
from loaderbench.sources.splits import OTHER, TEST, TRAIN, VAL, split_named

LABEL_HEADINGS = (
    *("label", "labels", "finelabel", "class", "classname", "category", "target", "classid"),
    *("cls", "labelname", "categoryid"),
)
CAPTION_HEADINGS = (
    *("caption", "text", "txt", "captions", "prompt", "sentence", "sentences"),
    *("transcript", "transcription"),
)
_BOOKKEEPING = re.compile(
    r"((image|img|original|photo)?(id|index|idx|key|url|width|height|size|name|path|file(name|path)?))"
    r"|unnamed\d*|k?fold|md5|sha\d*|hash|status|errormessage|exif|licen[cs]e|date|timestamp|source"
)
_ANNOTATION = re.compile(
    r".*(label|class|categor|caption|mask|segment|keypoint|landmark|polygon|box|transcript).*"
    r"|tags?|rle|encodedpixels|answers?|offset|(time)?(start|end|begin|onset)(time|s|sec|frame)?"
)
SPLIT_HEADINGS = ("split", "set", "subset", "dataset", "partition", "usage", "phase", "fold")
_SPLIT_FLAGS = {
    "isvalid": (TRAIN, VAL),
    "isval": (TRAIN, VAL),
    "istest": (TRAIN, TEST),
    "istrain": (TEST, TRAIN),
    "istraining": (TEST, TRAIN),
    "istrainingimage": (TEST, TRAIN),
    "partition": (TRAIN, VAL, TEST),  # as CelebA has it
}
_FLAGS = {"0": 0, "0.0": 0, "false": 0, "1": 1, "1.0": 1, "true": 1}
_NUMBERS = re.compile(r"[-+\d.,e\s]+")
FEW_ROWS = 5  # so few may well have a class each


class UnclearError(UserError):
    """Several columns could hold the target, so the user must choose."""


def heading_of(column: str) -> str:
    return re.sub(r"[\W_]", "", column).lower()


def _flag(value: Any) -> int | None:
    return _FLAGS.get(str(value).lower())


def split_column(
    columns: Sequence[str], sample: Sequence[Row]
) -> tuple[str, Callable[[Any], str | None]] | None:
    """The column that states each row's split, with a function from its values to splits."""
    for column in columns:
        values = {str(value) for row in sample if (value := row.get(column)) not in ("", None)}
        heading = heading_of(column)
        splits = set(map(split_named, values)) if len(values) <= 20 else {None}
        is_headed = heading in SPLIT_HEADINGS
        if (is_headed and splits - {None}) or (None not in splits and len(splits) > 1):
            return column, lambda value: (split_named(str(value)) or OTHER) if value else None
        numbered = dict(enumerate(_SPLIT_FLAGS.get(heading, ())))
        by_value = {text: numbered.get(n) for text, n in (_FLAGS | {"2": 2}).items()}
        if values and all(by_value.get(value.lower()) for value in values):
            return column, lambda value, known=by_value: known.get(str(value).lower())
    return None


@dataclass
class Meaning:
    task: str
    columns: list[str]
    target: Callable[[Row], Any]  # None for a row without one; it raises ValueError on a bad one
    is_stated: bool
    notes: list[str] = field(default_factory=list)
    boxes_are_shares: bool = False

    @property
    def said(self) -> str:
        shown = ", ".join(f"'{each}'" for each in self.columns[:6])
        if len(self.columns) > 6:
            shown += " …"
        return f"{self.task} in {'columns' if self.columns[1:] else 'column'} {shown}"


@dataclass
class Columns:
    """The columns of one table, without those that name the file and the split."""

    table: str
    names: list[str]
    sample: Sequence[Row]
    spec: DatasetSpec
    class_names: Mapping[str, list[str]] = field(default_factory=dict)  # that a column declares

    def meaning(self) -> Meaning | None:
        """What the columns say of each sample, or None if no column could hold a target."""
        by_heading = {heading_of(name): name for name in reversed(self.names)}
        wanted = self._wanted(by_heading)
        known = (by_heading[each] for each in LABEL_HEADINGS if each in by_heading)
        declared = list(self.class_names)[:1] if len(self.class_names) == 1 else []
        label = wanted or next((c for c in (*known, *declared) if self._is_simple(c)), None)
        boxes = None if self.spec.layout == "csv" else box_columns(by_heading, self.sample)
        if boxes and not (wanted and self._reads_as(wanted) == "captions"):
            return self._boxes(boxes, None if label in boxes.columns else label)
        if wanted and not self._is_simple(wanted):
            raise UserError(f"label_column: '{wanted}' in {self.table} is no label or caption.")
        if label:
            is_text = heading_of(label) not in LABEL_HEADINGS and label not in self.class_names
            is_text = is_text and self._reads_as(label) == "captions"
            return self._single(label, "captions" if is_text else "labels", True)
        for heading in CAPTION_HEADINGS:
            if heading in by_heading and self._is_simple(by_heading[heading]):
                return self._single(by_heading[heading], "captions", True)
        return self._inferred()

    def unused(self, meaning: Meaning | None) -> dict[str, bool]:
        """The columns that give no target, each with whether it looks like annotation."""
        names = (name for name in self.names if not meaning or name not in meaning.columns)
        return {name: self._annotates(name, meaning) for name in names}

    def _annotates(self, column: str, meaning: Meaning | None) -> bool:
        if is_bookkeeping(column) or not (values := self._values(column)):
            return False
        if not meaning or any(isinstance(each, list | dict) for each in values):
            return True
        if meaning.task == "labels":  # a class's number beside its name says nothing new
            pairs = {(meaning.target(row), row.get(column)) for row in self.sample}
            if len(pairs) == len(dict(pairs)) < len(self.sample):
                return False
        return names_annotation(column)

    def _wanted(self, by_heading: dict[str, str]) -> str | None:
        if (wanted := self.spec.label_column) is None:
            return None
        if heading_of(wanted) not in by_heading:
            raise UnclearError(
                f"label_column: {self.table} has no '{wanted}'. {suggest(wanted, self.names)}"
            )
        return by_heading[heading_of(wanted)]

    def _values(self, column: str) -> list[Any]:
        return [value for row in self.sample if (value := row.get(column)) not in ("", None, [])]

    def _is_simple(self, column: str) -> bool:
        firsts = (v[0] if isinstance(v, list) else v for v in self._values(column))
        return all(isinstance(value, str | int | float) for value in firsts)

    def _reads_as(self, column: str) -> str | None:
        """The task that a column's values suggest.

        None for ids, measurements and run-length masks.
        """
        if heading_of(column) in CAPTION_HEADINGS:
            return "captions"
        values = self._values(column)
        texts = [str(value[0] if isinstance(value, list) else value) for value in values]
        if not texts or not self._is_simple(column):
            return None
        distinct = set(texts)
        is_varied = len(distinct) > max(FEW_ROWS, 0.8 * len(texts))
        if all(map(_NUMBERS.fullmatch, distinct)):
            is_whole = all(re.fullmatch(r"-?\d+(\.0)?( \d+){0,9}", text) for text in distinct)
            return "labels" if is_whole and not is_varied else None
        # Chinese and Japanese leave no spaces between their words.
        words = sum(len(re.findall(r"[\u3040-\u9fff]{1,2}|\S+", text)) for text in texts)
        if words >= 3 * len(texts) and 2 * len(distinct) > len(texts):
            return "captions"
        return None if is_varied else "labels"

    def _inferred(self) -> Meaning | None:
        names = [name for name in self.names if not is_bookkeeping(name) and name != "split"]
        flags = [n for n in names if {_flag(v) for v in self._values(n)} in ({0}, {1}, {0, 1})]
        ones = {sum(_flag(row.get(name)) or 0 for name in flags) for row in self.sample}
        is_headless = all(map(str.isdecimal, names))
        varying = [name for name in flags if len(set(map(_flag, self._values(name)))) > 1]
        if len(varying) > 1 and (flags == names or (ones == {1} and not is_headless)):
            return _one_hot(self.table, flags, ones == {1})
        tasks = {name: task for name in names if (task := self._reads_as(name))}
        worded = [n for n in tasks if not all(_NUMBERS.fullmatch(str(v)) for v in self._values(n))]
        only = worded if is_headless and len(worded) == 1 else names if tasks else []
        if len(only) > 1:
            choices = " or ".join(f"`label_column: {name}`" for name in list(tasks)[:8])
            raise UnclearError(
                f"{self.table}: it is unclear which column holds the label. Set {choices}."
            )
        return self._single(only[0], tasks[only[0]], False) if only else None

    def _name_of(self, column: str, value: Any) -> str | None:
        names = self.class_names.get(column)
        if value in ("", None) or (names and value == -1):
            return None
        return (
            names[value] if names and isinstance(value, int) and value < len(names) else str(value)
        )

    def _single(self, column: str, task: str, is_stated: bool) -> Meaning:
        def target(row: Row) -> str | None:
            if not isinstance(value := row.get(column), list):
                return self._name_of(column, value)
            names = [self._name_of(column, each) or "" for each in value]
            return (names[0] if task == "captions" else "|".join(sorted(names))) if names else None

        notes: list[str] = []
        if task == "captions" and any(isinstance(v, list) and v[1:] for v in self._values(column)):
            notes.append(further_captions(self.table))
        return Meaning(task, [column], target, is_stated, notes)

    def _boxes(self, boxes: BoxColumns, label: str | None) -> Meaning:
        form = self.spec.box_format or boxes.form or "xywh"
        named_by = label or boxes.columns[0]

        def target(row: Row) -> list[Any]:
            try:
                found = boxes.found(row)
                if label and found and found[0][1] is None:
                    found = paired([cells for cells, _class in found], row.get(label))
                return [
                    [*as_xywh(cells, form), self._name_of(named_by, own) or ONLY_CLASS]
                    for (cells, own), crowd in zip(found, crowds_of(row, len(found)), strict=True)
                    if not crowd
                ]
            except (TypeError, KeyError) as error:
                raise ValueError("its box is not four numbers") from error

        crowds = [name for name in self.names if name in CROWD_KEYS]
        meaning = Meaning("boxes", [*boxes.columns, *filter(None, [label]), *crowds], target, True)
        try:
            numbers = [n for row in self.sample for box in target(row) for n in box[:4]]
        except ValueError:  # it is raised again, with its row
            numbers = []
        meaning.boxes_are_shares = bool(numbers) and max(numbers) <= 1.01
        if not (self.spec.box_format or boxes.form):
            meaning.notes.append(
                Doubt(
                    f"The boxes of {self.table} are taken as left, top, width and height, which "
                    "`box_format: xywh` confirms. For corners, set `box_format: xyxy`; for "
                    "centres, `box_format: cxcywh`."
                )
            )
        return meaning


def is_bookkeeping(column: str) -> bool:
    return bool(_BOOKKEEPING.fullmatch(heading_of(column)))


def names_annotation(column: str) -> bool:
    heading = heading_of(column)
    return heading in (*LABEL_HEADINGS, *CAPTION_HEADINGS) or bool(_ANNOTATION.fullmatch(heading))


def further_captions(file: str) -> Doubt:
    return Doubt(f"Samples have several captions in {file}, and only the first is stored.")


def _one_hot(table: str, columns: list[str], is_single: bool) -> Meaning:
    def target(row: Row) -> str:
        return "|".join(name for name in columns if _flag(row.get(name))) or "none"

    return Meaning("labels", columns, target, False, [] if is_single else [_several(table)])


def _several(table: str) -> str:
    return Doubt(f"Rows of {table} have several labels, and each combination counts as a class.")


def merge_combinations(table: str, targets: dict[str, Any], meaning: Meaning) -> list[str]:
    """Makes 'bee ant' and 'ant bee' one class, if there are several labels to a row. With notes."""
    labels = set(targets.values()) if meaning.task == "labels" else set()
    is_plural = heading_of(meaning.columns[0]).endswith(("labels", "tags", "classes", "ids"))
    for separator in (r"\s*[|;]\s*", r"\s*,\s*", r"\s+"):
        parts = {label: frozenset(re.split(separator, label)) for label in sorted(labels)}
        several = [each for each in parts.values() if len(each) > 1]
        is_sure = "|" in separator or (
            is_plural and len(set().union(*several)) < sum(map(len, several))
        )
        if any(is_sure or each <= labels for each in several):
            first = {each: label for label, each in reversed(parts.items())}
            targets.update({name: first[parts[label]] for name, label in targets.items()})
            return [_several(table)]
    return []
