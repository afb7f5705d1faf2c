"""Names a dataset to Deep Lake, which takes whatever follows an "@" for a branch."""

import os
from pathlib import Path


def deep_lake_path(url: str | Path) -> str:
    """The URL, or another path to the same folder. That one lasts as long as this process."""
    if "@" not in str(url):
        return str(url)
    if "://" in str(url):
        raise ValueError(f"Deep Lake cannot open {url}, which has an '@'. Choose another prefix.")
    return f"/proc/{os.getpid()}/fd/{os.open(url, os.O_RDONLY)}"
