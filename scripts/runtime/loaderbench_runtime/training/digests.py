"""Digests of a conversion's files, which prove later that they are still whole."""

import hashlib
import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO

THREADS = 16
Opener = Callable[[str], IO[bytes]]


def top_of(name: str) -> str:
    return name.partition("/")[0]


def digests_of(names: Iterable[str], open_file: Opener) -> dict[str, str]:
    """Gives each file or folder at the top one digest, so that a million files need few."""
    digests, ordered = {}, sorted(names, key=lambda name: name.split("/"))
    with ThreadPoolExecutor(THREADS) as threads:
        for top, members in groupby(ordered, top_of):
            joined = b"".join(threads.map(partial(_digest, open_file), members))
            digests[top] = hashlib.sha256(joined).hexdigest()[:32]
    return digests


def digests_in(folder: Path, tops: Iterable[str]) -> dict[str, str]:
    files = list[Path]()
    for path in (folder / top for top in tops):
        files += [path] if path.is_file() else [each for each in path.rglob("*") if each.is_file()]
    names = (str(file.relative_to(folder)) for file in files)
    return digests_of(names, lambda name: (folder / name).open("rb"))


def _digest(open_file: Opener, name: str) -> bytes:
    digest = hashlib.sha256(os.fsencode(name) + b"\0")
    with closing(open_file(name)) as file:
        while chunk := file.read(2**20):
            digest.update(chunk)
    return digest.digest()
