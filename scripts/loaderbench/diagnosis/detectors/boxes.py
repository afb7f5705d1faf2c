"""Boxes that are inverted, or that lie outside their image."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

INVERTED = Fault(
    "{count:,} of {boxes:,} boxes are inverted: a second corner lies before the first.",
    "After a flip, swap the corners too: `x1, x2 = width - x2, width - x1`.",
)
OUTSIDE = Fault(
    "{count:,} of {boxes:,} boxes lie largely outside their image, if they are read as {form}.",
    "Resize and crop the boxes with the image. For torchvision, wrap them in "
    "`tv_tensors.BoundingBoxes`, and end with `v2.SanitizeBoundingBoxes()`.",
)
LEAST_SHARE, SURE_SHARE = 0.03, 0.1


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    """Validation may rightly keep its boxes in the original's pixels."""
    seen = loader.contents
    if loader.role != TRAINING or (boxes := seen[counts.BOXES]) < 16:
        return
    outside = {
        form: seen[f"{counts.OUTSIDE}:{form}"] for form in ("xyxy", "yxyx", "xywh", "cxcywh")
    }
    wrong = {form: n + seen[counts.INVERTED] * ("w" not in form) for form, n in outside.items()}
    if min(wrong.values()) < max(2, LEAST_SHARE * boxes):
        return
    # Widths and heights would be smaller than the corner's place along both axes, now and then.
    are_corners = min(seen[f"{counts.INVERTED}:{axis}"] for axis in "xy") < 0.02 * boxes
    form = min((e for e in wrong if not are_corners or "w" not in e), key=wrong.__getitem__)
    is_inverted = "w" not in form and seen[counts.INVERTED] > outside[form]
    count = seen[counts.INVERTED] if is_inverted else outside[form]
    is_sure = bool(seen[counts.NAMED_BOXES]) and (is_inverted or count >= SURE_SHARE * boxes)
    yield (INVERTED if is_inverted else OUTSIDE).found(is_sure, count=count, boxes=boxes, form=form)
