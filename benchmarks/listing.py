"""The time to list 200,000 files, over that for 20,000. Target: at most 11 times as long.

Every folder holds the same few names, which is the hardest case for a join.
"""

import os
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.common import paired
from loaderbench.model.datasets import DatasetSpec
from loaderbench.sources.detection import list_source

SIZES, IN_A_FOLDER = (20_000, 200_000), 10


def _class_folders(root: Path, files: int) -> None:
    for number in range(files):
        _write(root / f"kind{number % 100}/{number}.jpg", "")


def _table(root: Path, files: int) -> None:
    names = [f"clip{n // IN_A_FOLDER}/{n % IN_A_FOLDER:04}.jpg" for n in range(files)]
    for name in names:
        _write(root / "frames" / name, "")
    _write(root / "a.csv", "file,label\n" + "".join(f"{n},{len(n) % 2}\n" for n in names))


def _yolo(root: Path, files: int) -> None:
    for number in range(files // 2):
        _write(root / f"images/train/{number}.jpg", "")
        _write(root / f"labels/train/{number}.txt", "0 0.5 0.5 0.2 0.2\n")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def main(folder: Path, rounds: str = "3") -> None:
    shapes: list[Callable[[Path, int], None]] = [_class_folders, _table, _yolo]
    for make in shapes:
        roots = [folder / f"{make.__name__}{size}" for size in SIZES]
        for root, size in zip(roots, SIZES, strict=True):
            make(root, size)
        os.sync()
        small, large = zip(*(map(_seconds, roots) for _ in range(int(rounds))), strict=True)
        name = make.__name__.strip("_")
        print(f"{name}: {min(small):.2f} s and {min(large):.2f} s;", paired(large, small))


def _seconds(root: Path) -> float:
    started = time.perf_counter()
    list_source(DatasetSpec(name="d", seed=0, source=str(root)))
    return time.perf_counter() - started
