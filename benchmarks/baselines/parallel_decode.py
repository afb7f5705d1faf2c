"""Decodes every JPEG under a folder on all cores. Uses nothing of loaderbench."""

import sys
from multiprocessing import Pool
from pathlib import Path

from PIL import Image


def decode(path: Path) -> None:
    with Image.open(path) as image:
        image.load()


if __name__ == "__main__":
    with Pool() as pool:
        pool.map(decode, list(Path(sys.argv[1]).rglob("*.jpg")), chunksize=32)
