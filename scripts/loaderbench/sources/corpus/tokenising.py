"""Turns a piece of a document into ids."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from loaderbench.errors import UserError
from loaderbench.model.records import digest
from loaderbench.model.understood import Doubt
from loaderbench.sources.corpus.documents import Piece
from loaderbench_runtime.decoding import BYTE_TOKENS, Tokenization

END_OF_BYTES = 256
NO_END = "none"
_ENDS = ("<|endoftext|>", "<|end_of_text|>", "<eos>", "</s>", "[SEP]")


class Tokeniser:
    def __init__(self, path: str | None, end_token: str | None = None) -> None:
        """Loads a tokenizer.json. Without one, each byte of UTF-8 is a token."""
        self._path = None if path == BYTE_TOKENS else path
        self._library, self._named_end = _loaded(self._path) if self._path else None, end_token
        self._end_name, self.end = self._end_token(end_token)

    def _end_token(self, named: str | None) -> tuple[str, int | None]:
        """The end token's name for the user, and its id."""
        if named == NO_END:
            return "no token", None
        if named and named.isdecimal() and int(named) < 2**32:
            return named, int(named)
        if not self._library:
            if named:
                raise UserError(f"end_token: without a tokenizer, give an id or `{NO_END}`.")
            return str(END_OF_BYTES), END_OF_BYTES
        for name in [named] if named else _ENDS:
            if (found := self._library.token_to_id(name)) is not None:
                return name, found
        if named:
            raise UserError(f"end_token: the tokenizer has no token '{named}'.")
        return "no token", None

    def _end_after(self, piece: Piece) -> int | None:
        """The id to append to a document. Documents of ids get none unless the user names one."""
        return self.end if isinstance(piece.content, str) or self._named_end else None

    def tokenization_of(self, first: Piece) -> Tokenization:
        if isinstance(first.content, np.ndarray) and self._named_end not in (None, NO_END):
            raise UserError(f"end_token: {first.where} is taken as it is, so none can be added.")
        tokenizer = BYTE_TOKENS if isinstance(first.content, str) else ""
        if tokenizer and self._path:  # the same for a copy that was saved with other spacing
            tokenizer = digest(json.loads(Path(self._path).read_bytes()))
        return Tokenization(tokenizer, self._end_after(first))

    def notes_on(self, first: Piece) -> list[str]:
        if not isinstance(first.content, str):
            return []
        if not self._library:
            return [f"Each byte is a token, and {self._end_name} ends a document."]
        note = f"With your tokenizer, {self._end_name} ends a document."
        if self.end is None and not self._named_end:
            return [Doubt(f"{note} Name one with `end_token`, or set `end_token: {NO_END}`.")]
        return [note]

    def __call__(self, piece: Piece) -> Any:
        ids = self.of_text(piece) if isinstance(piece.content, str) else _checked(piece)
        if piece.ends_document and (end := self._end_after(piece)) is not None:
            return np.append(ids, np.uint32(end))
        return ids

    def encoded(self, piece: Piece) -> bytes:
        try:
            return piece.content.encode()
        except UnicodeError as error:
            raise UserError(f"{piece.where}: it has half of a surrogate pair.") from error

    def of_text(self, piece: Piece, with_specials: bool = False) -> Any:
        encoded = self.encoded(piece)
        if not self._library:
            return np.frombuffer(encoded, np.uint8).astype(np.uint32)
        return np.asarray(
            self._library.encode(piece.content, add_special_tokens=with_specials).ids, np.uint32
        )


def _loaded(path: str) -> Any:
    from tokenizers import Tokenizer

    try:
        tokenizer = Tokenizer.from_file(path)
        tokenizer.no_truncation()  # many files ask for these
        tokenizer.no_padding()
        return tokenizer
    except Exception as error:  # it has no class of its own for them
        raise UserError(f"tokenizer: {path} is not a tokenizer.json: {error}") from error


def _checked(piece: Piece) -> Any:
    is_flat = not isinstance(piece.content, list) or all(type(n) is int for n in piece.content)
    ids = np.asarray(piece.content if is_flat else None)
    if ids.ndim != 1 or ids.dtype.kind not in "iu":
        raise UserError(f"{piece.where}: a document must be text, or a list of ids.")
    if ids.min(initial=0) < 0 or ids.max(initial=0) >= 2**32:
        raise UserError(f"{piece.where}: its ids must be from 0 to {2**32 - 1:,}.")
    return ids.astype(np.uint32)
