"""Turns a source's bytes into text, and remembers in which encodings.

chardet chooses among UTF-8, UTF-16 and Windows-1252, and for a zip's names among UTF-8 and cp437.
Any bytes pass as Windows-1252, so that gets a note, which the key `encoding` settles.
"""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

import chardet

from loaderbench.errors import UserError

# Among more than these, a short file is too often taken for the wrong one.
OF_FILES = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252")
OF_ZIP_NAMES = ("utf-8", "cp437")
START_BYTES = 2**18


class Decoder:
    def __init__(self, encoding: str | None = None) -> None:
        """Takes the user's encoding, which turns detection off."""
        self._given = encoding
        self.used: set[str] = set()
        self.guesses: dict[str, str] = {}  # a note for each encoding in which any bytes are valid

    def decode(self, name: str, data: bytes, among: tuple[str, ...] = OF_FILES) -> str:
        encoding = self._encoding_of(data, among)
        try:
            text = data.decode(encoding).removeprefix("\ufeff")
        except UnicodeDecodeError as error:
            line = data[: error.start].decode(encoding, "replace").count("\n") + 1
            raise _refusal(name, line, encoding) from error
        if not self._given and not encoding.startswith("utf"):
            example = re.findall(r"\w*[^\0-\x7f]\w*", text)[0][:40]
            self.guesses.setdefault(
                encoding,
                f"The text of {name} is not UTF-8. As {encoding} it gives '{example}', which "
                f"`encoding: {encoding}` confirms. If that is garbled, name the right `encoding`.",
            )
        self.used.add(encoding)
        return text

    def lines(self, name: str, file: IO[bytes], longest: int) -> Iterator[str]:
        """Reads a file of any size by its start's encoding. A longer line comes in parts."""
        start = file.read(START_BYTES) + file.readline(START_BYTES)
        encoding, number = self._encoding_of(start, OF_FILES), 1
        if not self._given and not encoding.startswith("utf"):
            self.decode(name, start)  # for its note
        file.seek(0)
        text = io.TextIOWrapper(file, encoding, "surrogateescape", newline="")
        try:
            for count, line in enumerate(iter(partial(text.readline, longest), "")):
                line.encode()  # which an escaped byte fails, so that its line is known
                yield line if count else line.removeprefix("\ufeff")
                number += line.endswith(("\n", "\r"))
        except UnicodeError as error:
            raise _refusal(name, number, encoding) from error

    def glance(self, data: bytes) -> str:
        """Decodes a file that may prove to be of no use, and so must not be refused."""
        return data.decode(self._encoding_of(data, OF_FILES), "replace").removeprefix("\ufeff")

    def _encoding_of(self, data: bytes, among: tuple[str, ...]) -> str:
        if self._given or data.isascii():
            return self._given or "utf-8"
        found = chardet.detect(
            data, max_bytes=len(data), include_encodings=among, no_match_encoding="utf-8"
        )
        return (found["encoding"] or "utf-8").lower()


def _refusal(name: str, line: int, encoding: str) -> UserError:
    return UserError(
        f"{name}, line {line}: this is not {encoding} text. Mend that line, or name the file's "
        "encoding, such as `encoding: gbk`, `encoding: shift_jis` or `encoding: cp1252`."
    )
