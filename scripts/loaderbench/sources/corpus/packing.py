"""Lists a corpus as sequences of one length, cut from all its documents' ids, one after another."""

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
from loaderbench.sources.corpus.spool import Spool
from loaderbench.sources.corpus.token_files import RAW_TYPES, is_token_file, refuse_other_arrays
from loaderbench.sources.corpus.tokenising import Tokeniser
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.listing import UNLABELLED, Entry, Listing

# A file's name, some of its ids, and the share of the corpus read so far, or 0 if it is endless.
Ids = Iterator[tuple[str, Any, float]]


def list_generated(spec: DatasetSpec, document: Callable[[int], Any]) -> Listing:
    name = spec.generator or ""
    return _Packed(spec, name, ((name, document(n).astype(np.uint32), 0) for n in count())).listing


def list_corpus(source: Source) -> Listing:
    """Lists a corpus. Nothing is tokenised until the listing's one group is opened."""
    spec, tokeniser = source.spec, Tokeniser(source.spec.tokenizer, source.spec.end_token)
    if spec.layout not in (None, *RAW_TYPES):
        raise UserError(f"layout: text takes {' or '.join(RAW_TYPES)}, for its .bin files.")
    names = files_of_the_split(source)
    kinds = {is_token_file(name): name for name in names}
    if len(kinds) > 1:
        raise _mixed(kinds[False], kinds[True])
    refuse_other_arrays(source, names, packed_length(spec))
    name_unused(source, names)
    first = first_piece(source, names)
    listing = _Packed(spec, "documents", _ids_of(source, names, tokeniser, first)).listing
    listing.tokenization = tokeniser.tokenization_of(first)
    source.notes += tokeniser.notes_on(first)
    listing.skipped, listing.left_out, listing.notes = source.skipped, source.left_out, source.notes
    listing.notes += map(Doubt, source.text.guesses.values())
    return listing


def _mixed(text: str, ids: str) -> UserError:
    return UserError(
        f"the source has both text, as {text}, and tokens, as {ids}, whose ids may mean other "
        "things. Keep them in separate folders."
    )


def _ids_of(source: Source, names: list[str], tokeniser: Tokeniser, first: Piece) -> Ids:
    for name, piece, share_read in all_pieces(source, names):
        ids, kinds = tokeniser(piece), {isinstance(p.content, str): p for p in (first, piece)}
        if len(kinds) > 1:
            raise _mixed(kinds[True].where, kinds[False].where)
        yield name, ids, share_read


class _Packed:
    def __init__(self, spec: DatasetSpec, layout: str, ids: Ids) -> None:
        self._length, self._wanted, self._ids = packed_length(spec), spec.samples, ids
        self.listing = Listing(
            layout=layout,
            why=f"it is text, which is packed into sequences of {self._length:,} tokens",
            read=lambda number: self._spool.read(number * self._length, self._length),
            class_counts={UNLABELLED: 0},
            groups={UNLABELLED: self._entries},
        )

    def _entries(self) -> list[Entry]:
        self._spool = Spool(np.uint32)
        entries, length = list[Entry](), self._length
        for name, ids, share_read in self._ids:
            self._spool.append(ids)
            total = self._spool.length
            for number in range(len(entries), -(-total // length)):
                entries.append(Entry(f"{name}#{number}", UNLABELLED, number))
            if self._wanted and total // length >= self._wanted:
                if share_read:
                    self.listing.available = round(total / length / share_read)
                    self.listing.notes.append(
                        "Only its start was read, so its size is an estimate."
                    )
                break
            if len(entries) > MOST_SAMPLES:
                raise UserError(f"it has over {MOST_SAMPLES:,} sequences. Convert it in parts.")
        self._spool.flush()
        return entries[: self._wanted]
