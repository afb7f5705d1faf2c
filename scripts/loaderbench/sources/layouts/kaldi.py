"""Kaldi's lists as one table: wav.scp names the files, and `text` and `segments` lie beside it."""

import posixpath
import re
from collections.abc import Iterator
from typing import Any

from loaderbench.errors import UserError
from loaderbench.sources.layouts.source import Source

_USED = ("text", "segments", "utt2spk", "spk2utt", "utt2dur", "reco2dur", "spk2gender")
# Any other command may change the sound, and none is ever run.
_ONLY_DECODES = re.compile(r"flac(?: -[cds]+)+ (\S+) ?\|")


def kaldi_rows(source: Source, name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields a row for each utterance, with its line in `segments`, or else in wav.scp."""
    beside = {own: posixpath.join(posixpath.dirname(name), own) for own in _USED}
    if posixpath.basename(name) != "wav.scp" or beside["text"] not in source.files:
        return
    files = {key: _ONLY_DECODES.sub(r"\1", path) for key, path in _entries(source, name).items()}
    if any(path.endswith("|") for path in files.values()):
        return
    said = _entries(source, beside["text"])
    source.explained.update(beside.values())
    if beside["segments"] not in source.files:
        yield from enumerate(({"file": files[key], "text": said.get(key)} for key in files), 1)
        return
    for line, (key, rest) in enumerate(_entries(source, beside["segments"]).items(), 1):
        try:
            recording, start, end = rest.split()[:3]
            duration = None if float(end) == -1 else round(float(end) - float(start), 6)
            times = {"offset": float(start), "duration": duration}
            yield line, {"file": files[recording], "text": said.get(key)} | times
        except (ValueError, KeyError) as error:
            raise UserError(
                f"{beside['segments']}, line {line}: this is not an utterance, a recording of "
                "wav.scp, a start and an end."
            ) from error


def _entries(source: Source, name: str) -> dict[str, str]:
    lines = (line.split(maxsplit=1) for line in source.text_of(name).split("\n"))
    return {cells[0]: "".join(cells[1:]).strip() for cells in lines if cells}
