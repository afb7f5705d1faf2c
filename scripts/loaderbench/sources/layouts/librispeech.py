"""LibriSpeech's transcripts: a file in each chapter's folder, with a line for each recording."""

from collections.abc import Iterator

from loaderbench.sources.layouts.reading import Reading, Weight
from loaderbench.sources.layouts.source import Source
from loaderbench.sources.names import folder_of, stem_of


def librispeech(source: Source) -> Iterator[Reading]:
    files = {name for name in source.ending("txt") if name.endswith(".trans.txt")}
    if not files:
        return
    said: dict[tuple[str, str], str] = {}
    for name, data in source.read_all(files):
        lines = (
            line.strip().partition(" ") for line in source.text.decode(name, data).splitlines()
        )
        said |= {(folder_of(name), stem): words for stem, _space, words in lines if words}
    targets = {n: said[key] for n in source.samples if (key := (folder_of(n), stem_of(n))) in said}
    if targets:
        yield Reading(
            layout="librispeech",
            why="each folder has a .trans.txt file with captions",
            weight=Weight.STATED,
            task="captions",
            targets=targets,
            uses=files,
            lacking="not in its folder's .trans.txt file",
        )
