"""Matches the names in a label file with the images that a source really has."""

import posixpath
import unicodedata
from collections.abc import Sequence
from itertools import takewhile

from loaderbench.model.source_files import is_image


class ImageFinder:
    """Finds an image by any ending of its path, with or without the suffix, in any case."""

    def __init__(self, images: Sequence[str]) -> None:
        self._by_stem: dict[str, list[str]] = {}
        for name in images:
            self._by_stem.setdefault(_stem(_comparable(name)), []).append(name)

    def matches(self, cell: str) -> list[str]:
        path = _comparable(cell)
        found = self._by_stem.get(_stem(path), [])
        if len(found) < 2:
            return [name for name in found if _shared_ending(_comparable(name), path)]
        scores = [(_shared_ending(_comparable(name), path), name.endswith(cell)) for name in found]
        best = max(scores)
        return [
            name for name, score in zip(found, scores, strict=True) if score == best and best[0]
        ]


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", path).replace("\\", "/").casefold()


def _stem(path: str) -> str:
    name = posixpath.basename(path)
    stem = name.rpartition(".")[0] if is_image(name) else name
    return stem.lstrip("0") if stem.isdecimal() else stem  # spreadsheets drop leading zeros


def _shared_ending(image: str, cell: str) -> int:
    """How many parts agree from the end, or 0 if the cell names another file."""
    *image_folders, image_name = image.split("/")
    *cell_folders, cell_name = [part for part in cell.split("/") if part not in (".", "..")] or [""]
    if is_image(cell_name) and cell_name != image_name:
        return 0
    pairs = zip(reversed(image_folders), reversed(cell_folders), strict=False)
    return 1 + len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
