"""WebDataset's tar shards, and shards.json to list them where a folder cannot be listed."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import webdataset as wds

from loaderbench.formats.contract import Sample, Samples, keep_shard, suffix_of


def write(samples: Samples, folder: Path) -> None:
    target_key = "txt" if samples.text_targets else "cls"
    names = []
    for number, places in enumerate(samples.shards()):
        names.append(name := f"{number:06}.tar")
        # With no time in its headers, the same samples give the same bytes.
        with (folder / name).open("wb") as file, wds.TarWriter(file, mtime=0) as writer:
            for sample_id, image, target in map(samples.__getitem__, places):
                image_key = "npy" if samples.raw else suffix_of(image)
                writer.write({"__key__": f"{sample_id:08}", image_key: image, target_key: target})
    write_index(names, folder)


def as_shard(folder: Path, number: int) -> str:
    keep_shard(folder, {"000000.tar": (name := f"{number:06}.tar")})
    return name


def write_index(shards: list[str], folder: Path) -> None:
    (folder / "shards.json").write_text(json.dumps(shards))


def image_in(stored: dict[str, Any]) -> bytes:
    return next(v for key, v in stored.items() if key not in ("cls", "txt") and key[:2] != "__")


def target_in(stored: dict[str, Any]) -> str:
    return stored["txt" if "txt" in stored else "cls"].decode()


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for name in json.loads((folder / "shards.json").read_text()):
        with (folder / name).open("rb") as file:
            members = wds.tariterators.tar_file_expander([{"url": name, "stream": file}])
            for stored in wds.tariterators.group_by_keys(members):
                image = wds.autodecode.npy_loads(stored["npy"]) if raw else image_in(stored)
                target = stored["txt"].decode() if "txt" in stored else int(stored["cls"])
                yield Sample(int(stored["__key__"]), image, target)
