"""`imagenet-like` against real ImageNet files, in bytes and decode time. Target: within 10%."""

import io
import time
from pathlib import Path
from statistics import fmean

from PIL import Image

from benchmarks.common import describe_ratios
from loaderbench.workloads.images.generators import generate
from loaderbench.workloads.source_files import medium_of, walk

ROUNDS = 7


def main(_folder: Path, imagenet: str) -> None:
    real = [Path(imagenet, name).read_bytes() for name in walk(Path(imagenet)) if medium_of(name)]
    made = [generate("imagenet-like", 0, number) for number in range(1024)]
    sizes = [fmean(map(len, jpegs)) for jpegs in (made, real)]
    print(f"mean bytes: {sizes[0]:,.0f} / {sizes[1]:,.0f} = {sizes[0] / sizes[1]:.3f}")
    times = [(_decode_s(made), _decode_s(real)) for _round in range(ROUNDS)]
    print(f"decode time: {describe_ratios([ours / theirs for ours, theirs in times])}")
    print(f"a real image takes {fmean(theirs for _ours, theirs in times) * 1000:.2f} ms")


def _decode_s(jpegs: list[bytes]) -> float:
    started = time.perf_counter()
    for jpeg in jpegs:
        Image.open(io.BytesIO(jpeg)).load()
    return (time.perf_counter() - started) / len(jpegs)
