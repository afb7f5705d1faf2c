"""Reads a corpus's files as documents, a bounded piece at a time."""

import gzip
import io
import json
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from typing import IO, Any, NamedTuple

from loaderbench.errors import UserError
from loaderbench.model.understood import Doubt
from loaderbench.sources.corpus.token_files import ids_in, is_token_file
from loaderbench.sources.layouts.columns import SPLIT_HEADINGS, heading_of, names_annotation
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.splits import DEV, HELD_OUT, TRAIN, VAL, split_mentioned, split_named
from loaderbench.sources.tree import MAX_TABLE_BYTES, reading
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench.workloads.source_files import (
    TEXT_COLUMNS,
    example_columns,
    inner_suffix,
    is_columnar,
    suffix_of,
)

PIECE, LONGEST_RECORD, ROWS_AT_ONCE = 2**18, 2**26, 64
_OF_EXAMPLES = ("labels", "attention_mask", "tools", "chat_template_kwargs", "system")
_FURTHER_TEXT = ("completion", "response", "output", "summary", "messages", "chosen", "rejected")


class Piece(NamedTuple):
    where: str
    content: Any  # text, ids, or a mapping of an example's parts
    ends_document: bool
    share_read: float  # of its file

    @property
    def is_empty(self) -> bool:
        return self.content is None or (isinstance(self.content, str | list) and not self.content)


def pieces_of(source: Source, name: str) -> Iterator[Piece]:
    file = source.files[name]
    if is_columnar(name):
        with reading(name):
            yield from _of_parquet(source, name)
        return
    is_text = inner_suffix(name) == "txt"
    read = _of_text if is_text else _of_token_file if is_token_file(name) else _of_json
    with reading(name), file.open() as raw:
        size = file.container.size(file.key)
        for where, content, ends in read(source, name, _unpacked(name, raw)):
            yield Piece(where, content, ends, 1 if raw.closed else raw.tell() / max(1, size))


def _unpacked(name: str, raw: IO[bytes]) -> Any:
    if suffix_of(name) == "zst":  # pyarrow is slow to import
        from loaderbench.sources.corpus.zstandard import open_zstandard

        return open_zstandard(raw)
    return gzip.GzipFile(fileobj=raw) if suffix_of(name) == "gz" else raw


def states_splits(source: Source, name: str) -> bool:
    """Whether any of the file's rows says that it is of the source's chosen split."""
    has_rows = inner_suffix(name) in ("jsonl", "ndjson", "json") or is_columnar(name)
    return has_rows and next(pieces_of(source, name), None) is not None


Read = Iterator[tuple[str, Any, bool]]


def _of_text(source: Source, name: str, file: IO[bytes]) -> Read:
    """The file is one document. It is cut where a line begins, so that no token is."""
    lines, size = list[str](), 0
    for line in source.text.lines(name, file, PIECE):
        if size >= 2 * PIECE or (size >= PIECE and not line[:1].isspace()):
            yield name, "".join(lines), False
            lines, size = [], 0
        lines.append(line)
        size += len(line)
    yield name, "".join(lines), True


def _of_json(source: Source, name: str, file: IO[bytes]) -> Read:
    rows = None
    for where, record in _json_records(source, name, file):
        record = record if isinstance(record, dict) else {"text": record}
        rows = rows or _Records(source, name, where, record)
        if absent := set(rows.columns) - record.keys():
            raise UserError(f"{where}: it lacks '{min(absent)}', which the lines before it have.")
        if rows.is_wanted(record):
            yield where, rows.content_of(record), True


def _json_records(source: Source, name: str, file: IO[bytes]) -> Iterator[tuple[str, Any]]:
    """Yields a file's records with their places. It is JSON lines, or one JSON list."""
    lines = source.text.lines(name, file, LONGEST_RECORD)
    for number, line in enumerate(lines, 1):
        where = f"{name}, line {number}"
        if number == 1 and inner_suffix(name) == "json" and line.lstrip().startswith("["):
            yield from _of_json_list(name, chain([line], lines))
        elif len(line) == LONGEST_RECORD:
            raise UserError(f"{where}: longer than the limit of {LONGEST_RECORD:,} characters.")
        elif line.strip():
            try:
                yield where, json.loads(line)
            except (ValueError, RecursionError) as error:
                raise UserError(
                    f"{where}: this is not valid JSON. Each line must be one whole record, with no "
                    f"comma after it, and this one is {line.strip()[:40]!r}."
                ) from error


def _of_json_list(name: str, lines: Iterable[str]) -> Iterator[tuple[str, Any]]:
    text = io.StringIO()
    for line in lines:
        if text.write(line) and text.tell() > MAX_TABLE_BYTES:
            raise UserError(f"{name}: a JSON list may have up to 1 GiB. Save it as JSON lines.")
    try:
        records = json.loads(text.getvalue())
    except (ValueError, RecursionError) as error:
        number = getattr(error, "lineno", 1)
        raise UserError(f"{name}, line {number}: this is not one valid JSON list.") from error
    return ((f"{name}, row {number}", each) for number, each in enumerate(records, 1))


def _of_parquet(source: Source, name: str) -> Iterator[Piece]:
    from pyarrow import ArrowException  # slow to import

    from loaderbench.sources.layouts.parquet_files import open_parquet

    try:
        table = open_parquet(source, name)
        rows, count = (
            _Records(source, name, name, table.schema_arrow.names),
            table.metadata.num_rows,
        )
        batches = table.iter_batches(
            ROWS_AT_ONCE, columns=[*rows.columns, *rows.optional, *rows.split_columns]
        )
        for number, record in enumerate((each for b in batches for each in _rows_of(b)), 1):
            if rows.is_wanted(record):
                yield Piece(f"{name}, row {number}", rows.content_of(record), True, number / count)
    except ArrowException as error:
        raise UserError(f"cannot read {name}: {error}") from error


def _rows_of(batch: Any) -> list[dict[str, Any]]:
    import pyarrow

    kind, rows = pyarrow.struct(list(batch.schema)), batch.to_pylist()
    return [_decoded(row, kind) for row in rows] if "arrow.json" in str(kind) else rows


def _decoded(value: Any, kind: Any) -> Any:
    """Parses the texts of Arrow's JSON type, in which `datasets` stores its Json feature."""
    if value is not None and getattr(kind, "extension_name", "") == "arrow.json":
        return json.loads(value)
    if isinstance(value, dict):
        return {name: _decoded(each, kind.field(name).type) for name, each in value.items()}
    if isinstance(value, list) and hasattr(kind, "value_type"):
        return [_decoded(each, kind.value_type) for each in value]
    return value


def _column(source: Source, where: str, columns: Collection[str]) -> str:
    wanted = [heading_of(given)] if (given := source.spec.text_column) else TEXT_COLUMNS
    if len(found := [each for each in columns if heading_of(each) in wanted]) == 1:
        return found[0]
    if not columns:
        raise UserError(f"{where}: the record is empty.")
    filled = [each for each in columns if not isinstance(columns, Mapping) or columns[each]]
    choices = " or ".join(f"`text_column: {each}`" for each in (found or filled or [*columns])[:8])
    if example_columns(columns) and not given:
        raise UserError(f"{where}: these are examples for fine-tuning. Set `medium: examples`.")
    raise UserError(
        f"{where}: it is unclear which column holds the documents. Set {choices}, which takes that "
        "column alone. For fine-tuning, give each row `prompt` and `completion`, or `messages`."
    )


def _of_token_file(source: Source, name: str, file: IO[bytes]) -> Read:
    is_empty = True
    for ids in ids_in(source, name, file):
        is_empty = False
        yield name, ids, False
    if is_empty:
        yield name, None, True


class _Records:
    """Takes the documents of one split out of a file's rows."""

    def __init__(self, source: Source, name: str, where: str, columns: Collection[str]) -> None:
        self._takes_records = medium_named(source.spec.medium).can(Capability.VARYING_LENGTH)
        is_said = self._takes_records and not source.spec.text_column
        self.columns = (is_said and example_columns(columns)) or [_column(source, where, columns)]
        self.optional = [c for c in columns if self._takes_records and c in _OF_EXAMPLES]
        self._wanted = source.split or TRAIN
        # A file that is named for a held-out split is all of that split.
        self._is_held_out = split_mentioned(name) in HELD_OUT
        self.split_columns = [each for each in columns if heading_of(each) in SPLIT_HEADINGS]
        others = [c for c in columns if c not in self.columns + self.optional and _is_a_target(c)]
        if others and not source.spec.text_column:
            text = f"Not used: the columns {', '.join(map(repr, others))}."
            if not self._takes_records:
                text += (
                    " The documents are joined and cut into sequences, which "
                    f"`text_column: {self.columns[0]}` confirms."
                )
            source.notes += [] if text in source.notes else [Doubt(text)]

    def content_of(self, record: Mapping[str, Any]) -> Any:
        """A document, or for an example that has several parts, a mapping of them."""
        first = record[self.columns[0]]
        if not self._takes_records or not (first or self.columns[1:]):
            return first
        named = {c: record[c] for c in self.columns} if self.columns[1:] else {"content": first}
        return named | {c: record[c] for c in _OF_EXAMPLES if record.get(c) is not None}

    def is_wanted(self, record: Mapping[str, Any]) -> bool:
        splits = (split_named(str(record.get(column))) for column in self.split_columns)
        split = next(filter(None, splits), TRAIN)
        return self._is_held_out or split == self._wanted or {split, self._wanted} == {VAL, DEV}


def _is_a_target(column: str) -> bool:
    """An attention mask without padding says nothing."""
    heading = heading_of(column)
    return heading in _FURTHER_TEXT or (names_annotation(column) and heading != "attentionmask")
