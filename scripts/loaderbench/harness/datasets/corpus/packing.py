"""Lists a corpus as sequences of one length, cut from all its documents' ids, one after another."""

import os
import tempfile
from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np

from loaderbench.errors import UserError
from loaderbench.harness.datasets.corpus.documents import Piece, pieces_of, states_splits
from loaderbench.harness.datasets.corpus.token_files import (
    RAW_TYPES,
    in_class_folders,
    index_of,
    is_token_file,
    refuse_other_arrays,
)
from loaderbench.harness.datasets.corpus.tokenising import Tokeniser
from loaderbench.harness.datasets.layouts.source import Source
from loaderbench.harness.datasets.listing import UNLABELLED, Entry, Listing
from loaderbench.harness.datasets.splits import TRAIN, choose_split, present_as, splits_of_files
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.understood import Doubt
from loaderbench.workloads.medium import medium_named
from loaderbench.workloads.source_files import holds_documents, suffix_of

MOST_SEQUENCES, MOST_NAMED = 20_000_000, 1000
ID_BYTES = 4

# A file's name, some of its ids, and the share of the corpus read so far, or 0 if it is endless.
Ids = Iterator[tuple[str, Any, float]]


def packed_length(spec: DatasetSpec) -> int:
    medium = medium_named(spec.medium)
    return spec.length or medium.transforms[medium.default_transform][0].length


def list_generated(spec: DatasetSpec, document: Callable[[int], Any]) -> Listing:
    name = spec.generator or ""
    return _Packed(spec, name, ((name, document(n).astype(np.uint32), 0) for n in count())).listing


def list_corpus(source: Source) -> Listing:
    """Lists a corpus. Nothing is tokenised until the listing's one group is opened."""
    spec, tokeniser = source.spec, Tokeniser(source.spec.tokenizer, source.spec.end_token)
    if spec.layout not in (None, *RAW_TYPES):
        raise UserError(f"layout: text takes {' or '.join(RAW_TYPES)}, for its .bin files.")
    names = _files_of_the_split(source)
    kinds = {is_token_file(name): name for name in names}
    if len(kinds) > 1:
        raise _mixed(kinds[False], kinds[True])
    refuse_other_arrays(source, names, packed_length(spec))
    _name_unused(source, names)
    # Read at once, so that most faults show before anything long begins.
    first = next((p for name in names for p in pieces_of(source, name) if not p.is_empty), None)
    if first is None:
        raise UserError(f"the source holds no document of the split '{source.split or TRAIN}'.")
    listing = _Packed(spec, "documents", _ids_of(source, names, tokeniser, first)).listing
    listing.tokenization = tokeniser.tokenization_of(first)
    source.notes += tokeniser.notes_on(first)
    listing.skipped, listing.left_out, listing.notes = source.skipped, source.left_out, source.notes
    listing.notes += map(Doubt, source.text.guesses.values())
    return listing


def _files_of_the_split(source: Source) -> list[str]:
    """Sets the source's split too, by which any rows that state theirs are then chosen."""
    names = sorted(filter(holds_documents, source.files), key=lambda n: source.files[n].order)
    if not names:
        raise UserError("the source holds no text, JSON lines, parquet or token arrays.")
    splits, wanted = splits_of_files(names, source.notes), source.spec.split
    is_for_rows = wanted and present_as(wanted, set(splits.values())) not in splits.values()
    if is_for_rows:
        source.split = wanted
        names = [name for name in names if splits[name] in (None, TRAIN)]
        if not (names := [name for name in names if states_splits(source, name)]):
            raise UserError(f"split: the source has no split '{wanted}'.")
        return names
    source.split = choose_split(splits.values(), wanted, source.notes)
    return [name for name in names if splits[name] == source.split]


def _name_unused(source: Source, names: list[str]) -> None:
    others = source.files.keys() - {*names, *map(index_of, names)}
    tables = {name for name in others if suffix_of(name) in ("csv", "tsv", "xml", "ann")}
    source.leave_out("tables or annotation", list(tables), Doubt("Only documents are packed."))
    source.leave_out("other files", list(others - tables))
    if suffix_of(names[0]) == "txt" and in_class_folders(names):
        source.notes.append(
            Doubt(
                f"Files such as {names[0]} lie in folders that look like classes. They are joined "
                "and cut into sequences, without labels."
            )
        )


def _mixed(text: str, ids: str) -> UserError:
    return UserError(
        f"the source has both text, as {text}, and tokens, as {ids}, whose ids may mean other "
        "things. Keep them in separate folders."
    )


def _ids_of(source: Source, names: list[str], tokeniser: Tokeniser, first: Piece) -> Ids:
    sizes = [source.files[n].container.size(source.files[n].key) for n in names]
    before, total = 0, max(1, sum(sizes))
    for name, size in zip(names, sizes, strict=True):
        for piece in pieces_of(source, name):
            if piece.is_empty:
                if len(source.skipped) < MOST_NAMED:
                    source.skipped.append((piece.where, "an empty document"))
                continue
            ids, kinds = tokeniser(piece), {isinstance(p.content, str): p for p in (first, piece)}
            if len(kinds) > 1:
                raise _mixed(kinds[True].where, kinds[False].where)
            yield name, ids, (before + size * piece.share_read) / total
        source.notes += [Doubt(n) for n in source.text.guesses.values() if n not in source.notes]
        before += size


class _Packed:
    """The ids wait in a temporary file, so that memory does not grow with them."""

    def __init__(self, spec: DatasetSpec, layout: str, ids: Ids) -> None:
        self._length, self._wanted, self._ids = packed_length(spec), spec.samples, ids
        self.listing = Listing(
            layout=layout,
            why=f"it is text, which is packed into sequences of {self._length:,} tokens",
            read=self._read,
            class_counts={UNLABELLED: 0},
            groups={UNLABELLED: self._entries},
        )

    def _entries(self) -> list[Entry]:
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        entries, total, length = list[Entry](), 0, self._length
        for name, ids, share_read in self._ids:
            self._file.write(ids.tobytes())
            total += len(ids)
            for number in range(len(entries), -(-total // length)):
                entries.append(Entry(f"{name}#{number}", UNLABELLED, number))
            if self._wanted and total // length >= self._wanted:
                if share_read:
                    self.listing.available = round(total / length / share_read)
                    self.listing.notes.append(
                        "Only its start was read, so its size is an estimate."
                    )
                break
            if len(entries) > MOST_SEQUENCES:
                raise UserError(f"it has over {MOST_SEQUENCES:,} sequences. Convert it in parts.")
        self._file.flush()
        return entries[: self._wanted]

    def _read(self, number: int) -> Any:
        size = ID_BYTES * self._length
        return np.frombuffer(os.pread(self._file.fileno(), size, number * size), np.uint32)
