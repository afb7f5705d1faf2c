"""img2dataset's output: each image beside a .txt caption. WebDataset's .cls labels work too."""

import posixpath
import re

from loaderbench.datasets.layouts.source import Source, stem_of
from loaderbench.datasets.listing import UNLABELLED, Listing
from loaderbench.datasets.spreadsheet import decode_text
from loaderbench.datasets.tree import read_table

_KEY = re.compile(r"\d{6,}")
_YOLO_ROW = re.compile(r"\d+( [\d.e-]+){4,}")


def _beside(name: str, suffix: str) -> str:
    return posixpath.splitext(name)[0] + suffix


def _mostly_has(source: Source, suffix: str) -> bool:
    return 2 * sum(_beside(name, suffix) in source.files for name in source.images) > len(
        source.images
    )


def is_img2dataset(source: Source) -> bool:
    if _mostly_has(source, ".cls"):
        return True
    if not all(_KEY.fullmatch(stem_of(name)) for name in source.images):
        return False
    if _mostly_has(source, ".txt"):
        texts = [n for each in source.images[:20] if (n := _beside(each, ".txt")) in source.files]
        return not any(_YOLO_ROW.match(_text(source, name)) for name in texts)
    # Without captions: a key starts with the number of its shard, which is no class.
    return _mostly_has(source, ".json") and all(
        stem_of(name).startswith(name.split("/")[-2:][0]) for name in source.images
    )


def read_img2dataset(source: Source) -> Listing:
    suffix = next((each for each in (".cls", ".txt") if _mostly_has(source, each)), None)
    if suffix is None:
        return source.listing("img2dataset", ((name, UNLABELLED) for name in source.images))
    targets = {}
    for name in sorted(source.images, key=source.files.__getitem__):
        if (sidecar := _beside(name, suffix)) in source.files:
            targets[name] = _text(source, sidecar)
        else:
            source.skipped.append((name, f"no {suffix} file beside it"))
    return source.listing(
        "img2dataset", targets.items(), "labels" if suffix == ".cls" else "captions"
    )


def _text(source: Source, name: str) -> str:
    return decode_text(read_table(name, source.files[name])).strip()
