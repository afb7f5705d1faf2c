"""Reads a corpus's files as documents, a bounded piece at a time."""

import gzip
import json
from collections.abc import Collection, Iterator, Mapping
from typing import IO, Any, NamedTuple

from loaderbench.errors import UserError
from loaderbench.harness.datasets.corpus.token_files import ids_in, is_token_file
from loaderbench.harness.datasets.layouts.columns import (
    SPLIT_HEADINGS,
    heading_of,
    names_annotation,
)
from loaderbench.harness.datasets.layouts.source import Source
from loaderbench.harness.datasets.splits import (
    DEV,
    HELD_OUT,
    TRAIN,
    VAL,
    split_mentioned,
    split_named,
)
from loaderbench.harness.datasets.tree import reading
from loaderbench.model.understood import Doubt
from loaderbench.workloads.source_files import TEXT_COLUMNS, suffix_of

PIECE, LONGEST_RECORD, ROWS_AT_ONCE = 2**18, 2**26, 64
_FURTHER_TEXT = ("completion", "response", "output", "summary", "messages", "chosen", "rejected")


class Piece(NamedTuple):
    where: str
    content: Any  # text, or ids
    ends_document: bool
    share_read: float  # of its file

    @property
    def is_empty(self) -> bool:
        return self.content is None or (isinstance(self.content, str | list) and not self.content)


def pieces_of(source: Source, name: str) -> Iterator[Piece]:
    file, suffix = source.files[name], suffix_of(name.lower().removesuffix(".gz"))
    if suffix == "parquet":
        with reading(name):
            yield from _of_parquet(source, name)
        return
    with reading(name), file.open() as raw:
        size = file.container.size(file.key)
        read = (
            _of_text
            if suffix == "txt"
            else _of_token_file
            if is_token_file(name)
            else _of_json_lines
        )
        unpacked: Any = gzip.GzipFile(fileobj=raw) if suffix_of(name) == "gz" else raw
        for where, content, ends in read(source, name, unpacked):
            yield Piece(where, content, ends, 1 if raw.closed else raw.tell() / max(1, size))


def states_splits(source: Source, name: str) -> bool:
    """Whether any of the file's rows says that it is of the source's chosen split."""
    has_rows = suffix_of(name.lower().removesuffix(".gz")) in ("jsonl", "ndjson", "json", "parquet")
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


def _of_json_lines(source: Source, name: str, file: IO[bytes]) -> Read:
    rows = None
    for number, line in enumerate(source.text.lines(name, file, LONGEST_RECORD), 1):
        where = f"{name}, line {number}"
        if len(line) == LONGEST_RECORD:
            raise UserError(f"{where}: longer than the limit of {LONGEST_RECORD:,} characters.")
        if line.strip():
            try:
                record = json.loads(line)
            except (ValueError, RecursionError) as error:
                raise UserError(
                    f"{where}: this is not valid JSON. Each line must be one whole record, with no "
                    f"comma after it, and this one is {line.strip()[:40]!r}."
                ) from error
            record = record if isinstance(record, dict) else {"text": record}
            rows = rows or _Records(source, name, where, record)
            if rows.column not in record:
                raise UserError(
                    f"{where}: it lacks '{rows.column}', which the lines before it have."
                )
            if rows.is_wanted(record):
                yield where, record[rows.column], True


def _of_parquet(source: Source, name: str) -> Iterator[Piece]:
    from pyarrow import ArrowException  # slow to import

    from loaderbench.harness.datasets.layouts.parquet_files import open_parquet

    try:
        table = open_parquet(source, name)
        rows, count = (
            _Records(source, name, name, table.schema_arrow.names),
            table.metadata.num_rows,
        )
        batches = table.iter_batches(ROWS_AT_ONCE, columns=[rows.column, *rows.split_columns])
        for number, record in enumerate((each for b in batches for each in b.to_pylist()), 1):
            if rows.is_wanted(record):
                yield Piece(f"{name}, row {number}", record[rows.column], True, number / count)
    except ArrowException as error:
        raise UserError(f"cannot read {name}: {error}") from error


def _column(source: Source, where: str, columns: Collection[str]) -> str:
    wanted = [heading_of(given)] if (given := source.spec.text_column) else TEXT_COLUMNS
    if len(found := [each for each in columns if heading_of(each) in wanted]) == 1:
        return found[0]
    if not columns:
        raise UserError(f"{where}: the record is empty.")
    choices = " or ".join(f"`text_column: {each}`" for each in found or list(columns)[:8])
    raise UserError(f"{where}: it is unclear which column holds the documents. Set {choices}.")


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
        self.column = _column(source, where, columns)
        self._wanted = source.split or TRAIN
        # A file that is named for a held-out split is all of that split.
        self._is_held_out = split_mentioned(name) in HELD_OUT
        self.split_columns = [each for each in columns if heading_of(each) in SPLIT_HEADINGS]
        others = [each for each in columns if each != self.column and _is_a_target(each)]
        if others and not source.spec.text_column:
            doubt = Doubt(
                f"Not used: the columns {', '.join(map(repr, others))}. The documents are joined "
                f"and cut into sequences, which `text_column: {self.column}` confirms."
            )
            source.notes += [] if doubt in source.notes else [doubt]

    def is_wanted(self, record: Mapping[str, Any]) -> bool:
        splits = (split_named(str(record.get(column))) for column in self.split_columns)
        split = next(filter(None, splits), TRAIN)
        return self._is_held_out or split == self._wanted or {split, self._wanted} == {VAL, DEV}


def _is_a_target(column: str) -> bool:
    """An attention mask without padding says nothing."""
    heading = heading_of(column)
    return heading in _FURTHER_TEXT or (names_annotation(column) and heading != "attentionmask")
