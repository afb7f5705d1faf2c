"""Lists a source's rows as whole examples."""

from collections.abc import Callable, Iterator
from itertools import count
from typing import Any

import numpy as np

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.understood import Doubt
from loaderbench.sources.corpus.documents import Piece
from loaderbench.sources.corpus.files import (
    MOST_SAMPLES,
    all_pieces,
    files_of_the_split,
    first_piece,
    name_unused,
    packed_length,
)
from loaderbench.sources.corpus.labelling import Labeller, kind_of
from loaderbench.sources.corpus.spool import Spool
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.listing import UNLABELLED, Entry, Listing
from loaderbench.sources.skipping import TOO_LONG
from loaderbench.workloads.source_files import inner_suffix
from loaderbench_runtime.batches import IGNORED_LABEL

# An example's place, its array, and the share of the source read so far, or 0 if it is endless.
Rows = Iterator[tuple[str, Any, float]]


def list_generated_examples(spec: DatasetSpec, example: Callable[[int], Any]) -> Listing:
    return _Examples(spec, spec.generator or "", ((str(n), example(n), 0) for n in count())).listing


def list_examples(source: Source) -> Listing:
    """Lists examples. Nothing is tokenised until the listing's one group is opened."""
    names, labeller = files_of_the_split(source), Labeller(source.spec)
    if unfit := [name for name in names if inner_suffix(name) in ("txt", "npy", "bin")]:
        raise UserError(
            f"examples are rows of JSON or parquet, and {unfit[0]} has none. Move it away, or set "
            "`medium: text` to pack it into sequences."
        )
    name_unused(source, names)
    first = first_piece(source, names)
    rows = _rows(source, names, labeller, first)
    listing = _Examples(source.spec, "documents", rows, labeller.doubts).listing
    listing.tokenization, notes = labeller.described(first)
    labeller(first)  # so that a row that cannot be read is refused at once
    source.notes += [*notes, *map(Doubt, source.text.guesses.values())]
    listing.skipped, listing.left_out, listing.notes = source.skipped, source.left_out, source.notes
    return listing


def _rows(source: Source, names: list[str], labeller: Labeller, first: Piece) -> Rows:
    for _name, piece, share_read in all_pieces(source, names):
        if (kind := kind_of(piece)) != kind_of(first):
            raise UserError(f"{piece.where} has {kind}, and {first.where} has {kind_of(first)}.")
        if ("labels" in piece.content) != ("labels" in first.content):
            raise UserError(f"of {first.where} and {piece.where}, only one has `labels`.")
        yield piece.where, labeller(piece), share_read


class _Examples:
    def __init__(
        self, spec: DatasetSpec, layout: str, rows: Rows, doubts: Callable[[], list[Doubt]] = list
    ) -> None:
        self._doubts = doubts
        self._longest, self._wanted, self._rows = packed_length(spec), spec.samples, rows
        self.listing = Listing(
            layout=layout,
            why=f"each row is an example, of up to {self._longest:,} tokens",
            task="labelled tokens",
            read=lambda place: self._spool.read(*place).reshape(-1, 2),
            groups={UNLABELLED: self._entries},
        )

    def _entries(self) -> list[Entry]:
        self._spool = Spool(np.int32)
        entries, too_long, listing = list[Entry](), list[int](), self.listing
        for where, pairs, share_read in self._rows:
            if len(entries) == self._wanted:
                if share_read:
                    listing.available = round((len(entries) + 1) / share_read)
                    listing.notes.append("Only its start was read, so its size is an estimate.")
                break
            if len(pairs) > self._longest:
                too_long.append(len(pairs))
                listing.skipped.append((where, f"{TOO_LONG}, with {len(pairs):,} tokens"))
                continue
            place = self._spool.length, pairs.size
            self._spool.append(pairs)
            entries.append(Entry(where, f"{(pairs[:, 1] != IGNORED_LABEL).sum()} labels", place))
            if len(entries) + len(too_long) > MOST_SAMPLES:
                raise UserError(f"it has over {MOST_SAMPLES:,} examples. Convert it in parts.")
        listing.notes += self._doubts()
        if too_long:
            listing.notes.append(_doubt_about(too_long, len(entries), self._longest))
        self._spool.flush()
        return entries


def _doubt_about(too_long: list[int], kept: int, limit: int) -> Doubt:
    return Doubt(
        f"{len(too_long):,} of {kept + len(too_long):,} examples have more than {limit:,} tokens, "
        f"and are left out and not cut. To keep them, give the transform a `length` of "
        f"{max(too_long)}, or convert with --length {max(too_long)}."
    )
