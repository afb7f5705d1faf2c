"""`faster`'s cache on seven kinds of pipeline and on Ultralytics, with the newest releases.

Arguments: class folders of JPEGs, of videos and of spoken digits at 8 kHz,
of which the JPEGs are copied to 750. Then come the rounds, and
the pipelines if not all. torchcodec needs FFmpeg's libraries on the system.
"""

import json
from pathlib import Path
from statistics import median

from benchmarks.common import describe_ratios
from benchmarks.faster import copy_over_and_over, output_of

PIPELINES = ("opencv", "tensors", "collated", "speech", "clips", "arrays", "volumes", "ultralytics")


def main(
    folder: Path, photos: str, videos: str, digits: str, rounds: str = "3", *only: str
) -> None:
    copy_over_and_over(Path(photos), folder / "photos", 750)
    for name, source in {"videos": videos, "digits": digits}.items():
        (folder / name).symlink_to(Path(source).resolve())
    for name in only or PIPELINES:
        found = json.loads(
            output_of("cached_epochs.py", str(folder), name, rounds).splitlines()[-1]
        )
        plain = found["times"].pop("plain")
        print(f"{name}: {median(plain):.2f} ms of CPU a sample, {found['kept_gb']:.2f} GB kept")
        for way, times in found["times"].items():
            gains = [a / b for a, b in zip(plain, times, strict=True)]
            print(f"  {way}: gain {describe_ratios(gains)}", flush=True)
