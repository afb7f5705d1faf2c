"""`faster` against the same loaders without it, on the newest releases from PyPI.

Arguments: class folders of JPEGs, then `speed` or `quality`, and for the first the rounds.
`quality` downloads timm's resnet18.a1_in1k from Hugging Face.
"""

import json
import os
import subprocess
from itertools import cycle, islice
from pathlib import Path
from statistics import geometric_mean

from benchmarks.common import HERE, describe_ratios
from benchmarks.newest import newest_python
from loaderbench import RUNTIME

SAMPLES = 5000
USUAL = ["faster", "faster exact"]
# By what they are held against. Stock `slow` takes a minute, so it gets one round.
CONTESTS = {
    "tutorial": [*USUAL, "faster bare", "faster cached", "tutorial_on_tensors", "tutorial_in_spdl"],
    "validation": USUAL,
    "randaugment": USUAL,
    "timm_recipe": USUAL,
    "two_views": ["faster"],
    "tutorial slow": ["faster"],
}
ONE_ROUND = ("tutorial slow",)


def main(folder: Path, images: str, part: str = "speed", rounds: str = "3") -> None:
    if part == "quality":
        print(output_of("faster_quality.py", images))
        return
    copy_over_and_over(Path(images), folder, SAMPLES)
    for original, rivals in CONTESTS.items():
        ways = [original, *(f"{original} {each}" if "faster" in each else each for each in rivals)]
        costs = [
            [json.loads(output_of("faster_epochs.py", str(folder), *each.split())) for each in ways]
            for _round in range(1 if original in ONE_ROUND else int(rounds))
        ]
        for place, way in enumerate(ways):
            means = {key: geometric_mean(each[place][key] for each in costs) for key in costs[0][0]}
            line = "{}: {cpu_ms:.2f} ms of CPU, {rate:.0f} samples/s".format(way, **means)
            if place:
                cpu = describe_ratios([each[0]["cpu_ms"] / each[place]["cpu_ms"] for each in costs])
                rate = describe_ratios([each[place]["rate"] / each[0]["rate"] for each in costs])
                line += f"; gain in CPU {cpu}, in rate {rate}"
            print(line, flush=True)


def copy_over_and_over(source: Path, folder: Path, samples: int) -> None:
    """Each copy has one other quantiser, or the cache would know its pixels from another."""
    paths = sorted(source.glob("*/*"))
    for number, path in enumerate(islice(cycle(paths), samples)):
        (copy := folder / path.parent.name / f"{number}.jpg").parent.mkdir(
            parents=True, exist_ok=True
        )
        content = bytearray(path.read_bytes())
        if (table := content.rfind(b"\xff\xdb")) >= 0:
            content[table + 6] = min(255, content[table + 6] + number // len(paths))
        copy.write_bytes(content)


def output_of(script: str, *arguments: str) -> str:
    variables = os.environ | {"PYTHONPATH": str(RUNTIME.parent), "HF_HUB_DISABLE_TELEMETRY": "1"}
    variables["OMP_NUM_THREADS"] = "1"  # as a DataLoader's workers have it, and SPDL's do not
    command = [str(newest_python()), str(HERE / "baselines" / script), *arguments]
    return subprocess.check_output(command, env=variables, text=True)
