"""A file per image, a thousand to a folder, and index.json with each file's name and target."""

import json
from collections.abc import Iterator
from pathlib import Path

from loaderbench.formats.contract import Sample, Samples


def write(samples: Samples, folder: Path) -> None:
    index = []
    for sample in samples:
        name = f"{sample.id // 1000:05}/{sample.id:08}.jpg"
        if sample.id % 1000 == 0:
            (folder / name).parent.mkdir()
        (folder / name).write_bytes(sample.image)
        index.append((name, sample.target))
    (folder / "index.json").write_text(json.dumps(index))


def read(folder: Path, raw: bool) -> Iterator[Sample]:
    for name, target in json.loads((folder / "index.json").read_text()):
        yield Sample(int(Path(name).stem), (folder / name).read_bytes(), target)
