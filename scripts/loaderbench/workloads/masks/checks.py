"""Holds a delivered image and its mask against the stored ones, by their claimed geometry."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from PIL import Image

from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.comparing import wrong_form
from loaderbench.workloads.contract import Kept
from loaderbench_runtime.images.decoding import open_rgb
from loaderbench_runtime.masks.pairs import pair_in
from loaderbench_runtime.masks.transforms import IGNORED, Geometry, RandomView
from loaderbench_runtime.processing import own_function
from loaderbench_runtime.spec import LoadSpec

TOLERANCE = 4.0  # the mean difference of the image, in levels of 255
TIE = 1e-6  # of a pixel. A centre that lies on an edge may be given to either side


def obstacle(spec: LoadSpec) -> str | None:
    return None


def samples_to_keep(spec: LoadSpec) -> int:
    return 16


def form_fault(dtype: str, shape: list[int], sizes: Any, steps: Sequence[Any]) -> str | None:
    if own_function(steps):
        return None
    return wrong_form(dtype, shape, "torch.uint8", [4, steps[0].size, steps[0].size])


def target_holds(delivered: Any, stored: Any, size: Any, steps: Sequence[Any]) -> bool:
    """Whether the geometry is one that the transform can draw for an image of this size."""
    if own_function(steps):
        return bool(delivered == stored)
    if not isinstance(delivered, list) or [*map(type, delivered)] != [int] * len(Geometry._fields):
        return False
    drawn, side = Geometry(*delivered), steps[0].size
    least, most = steps[0].scale if RandomView() in steps else [min(size) / max(size)] * 2
    keeps_shape = abs(drawn.width * size[1] - drawn.height * size[0]) <= sum(size)
    is_inside = all(0 <= drawn[2 + n] <= max(0, drawn[n] - side) for n in (0, 1))
    return keeps_shape and is_inside and least * side - 1 <= min(drawn[:2]) <= most * side + 1


def check_content(kept: Sequence[Kept], steps: Sequence[Any]) -> ContentCheck:
    found = [(each.id, *_compare(each)) for each in kept]
    faults = {number: fault for number, _error, fault in found if fault}
    count = f"{len(faults)} of {len(kept)} samples compared with the reference are wrong"
    error = float(np.mean([error for _id, error, _fault in found] or [0]))
    named = [f"{count} (id {number}: {fault})" for number, fault in faults.items()]
    return ContentCheck(len(kept), list(faults), error, named[:1])


def fingerprint_fault(
    ids: Sequence[int], fingerprints: Any, dataset: StoredDataset, steps: Sequence[Any]
) -> str | None:
    """Padding may cover a sample's middle, so fingerprints only find draws that are kept."""
    return None


def _compare(kept: Kept) -> tuple[float, str | None]:
    classes, drawn = (pair := pair_in(kept.encoded)).classes(), Geometry(*kept.target)
    image = open_rgb(pair.image, pair.decoding(kept.decoding, classes))
    left, top, width, height = drawn.window(kept.delivered.shape[-1])
    shown = kept.delivered[:, :height, :width][..., :: -1 if drawn.is_flipped else 1]
    resized = np.asarray(image.resize(drawn[:2], Image.Resampling.BILINEAR), np.float32)
    wanted = np.moveaxis(resized[top : top + height, left : left + width], -1, 0)
    if (error := float(np.abs(wanted - shown[:3]).mean())) > TOLERANCE:
        return error, "its image is not the crop that it claims"
    if foreign := set(np.unique(shown[3])) - set(np.unique(classes)):
        return error, f"its mask holds the class {min(foreign)}, which its source lacks"
    rows = (np.arange(top, top + height) + 0.5) * len(classes) / drawn.height
    columns = (np.arange(left, left + width) + 0.5) * classes.shape[1] / drawn.width
    nearest = (
        classes[np.ix_((rows + down).astype(int), (columns + across).astype(int))]
        for down, across in product((-TIE, TIE), repeat=2)
    )
    if not np.any([each == shown[3] for each in nearest], axis=0).all():
        return error, "its mask did not have its image's crop and flip"
    paddings = kept.delivered[3, height:], kept.delivered[3, :, width:]
    if any((each != IGNORED).any() for each in paddings):
        return error, f"its mask's padding is not the ignored class, {IGNORED}"
    return error, None
