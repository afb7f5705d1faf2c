"""WebDataset's tar shards, and shards.json to list them where a folder cannot be listed."""

import json
from collections.abc import Iterator
from pathlib import Path

import webdataset as wds

from loaderbench.formats.contract import Sample, Samples


def write(samples: Samples, folder: Path) -> None:
    image_key = "npy" if samples.raw else "jpg"
    target_key = "txt" if samples.text_targets else "cls"
    shards = {f"{number:06}.tar": ids for number, ids in enumerate(samples.shards())}
    for name, ids in shards.items():
        with (folder / name).open("wb") as file, wds.TarWriter(file) as writer:
            for sample in (samples[sample_id] for sample_id in ids):
                key = f"{sample.id:08}"
                writer.write({"__key__": key, image_key: sample.image, target_key: sample.target})
    (folder / "shards.json").write_text(json.dumps(list(shards)))


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for name in json.loads((folder / "shards.json").read_text()):
        with (folder / name).open("rb") as file:
            members = wds.tariterators.tar_file_expander([{"url": name, "stream": file}])
            for stored in wds.tariterators.group_by_keys(members):
                image = wds.autodecode.npy_loads(stored["npy"]) if raw else stored["jpg"]
                target = stored["txt"].decode() if "txt" in stored else int(stored["cls"])
                yield Sample(int(stored["__key__"]), image, target)
