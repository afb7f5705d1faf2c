"""How often the audit's tests of randomness condemn a true loader. Target: at most 1 in 1,000."""

import random
from pathlib import Path

from loaderbench.worker.audit import EPOCHS
from loaderbench.workloads.images.audit import audit_faults
from loaderbench.workloads.images.markers import HEIGHT, WIDTH, MarkerReading, level_of
from loaderbench.workloads.images.medium import MEDIUM
from loaderbench_runtime.images.transforms import CUTOUT_SIZE, TRANSFORMS, RandomCrop, random_box


def main(_folder: Path, audits: str = "5000") -> None:
    draws = random.Random(1)
    for transform in ("train", "augment"):
        alarms = 0
        for _audit in range(int(audits)):
            ids = [
                n
                for _epoch in range(EPOCHS)
                for n in draws.sample(range(MEDIUM.marker_count), MEDIUM.marker_count)
            ]
            readings = [_true_reading(number, transform, draws) for number in ids]
            alarms += any(audit_faults(ids, readings, TRANSFORMS[transform]))
        print(f"{transform}: {alarms} false alarms in {int(audits):,} audits", flush=True)


def _true_reading(number: int, transform: str, draws: random.Random) -> MarkerReading:
    box = random_box(WIDTH, HEIGHT, RandomCrop(), draws) if transform == "train" else None
    left, top, width, height = box or (0, 0, WIDTH, HEIGHT)
    corner = [draws.randint(0, side - CUTOUT_SIZE) for side in (WIDTH, HEIGHT)]
    centre, flipped = (left + width / 2, top + height / 2), draws.random() < 0.5
    return MarkerReading(*centre, width, height, flipped, level_of(number), 0, [], corner)
