"""Boxes or masks that stay the same while a random step moves their image."""

import re
from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.events import Fingerprint
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

LEFT_BEHIND = Fault(
    "The {targets} stay behind: {step} changed {changed:,} of {count:,} images between two reads, "
    "and none of their {targets}.",
    "Pass them through the same call as the image. For torchvision, wrap them in "
    "`tv_tensors.BoundingBoxes` or `tv_tensors.Mask`; for albumentations, give `bbox_params`.",
)
_MOVING = re.compile("Flip|Crop|Affine|Rotat|Perspective|Zoom|ShiftScale|Elastic")
FEWEST_CHANGED = 12


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    steps = [each for each in loader.first.dataset.random_steps if _MOVING.search(each)]
    first, pairs = dict[tuple[int | None, bool], Fingerprint](), []
    for each in (e for epoch in loader.epochs() for e in epoch.fingerprints if e.target):
        earlier = first.setdefault((each.key, each.is_rounded), each)
        pairs += [(earlier, each)] if each.key is not None and earlier is not each else []
    changed = sum(a.fields != b.fields for a, b in pairs)
    if steps and changed >= FEWEST_CHANGED and all(a.target == b.target for a, b in pairs):
        targets = "boxes" if loader.contents[counts.BOXES] else "masks"
        yield LEFT_BEHIND.found(targets=targets, step=steps[0], changed=changed, count=len(pairs))
