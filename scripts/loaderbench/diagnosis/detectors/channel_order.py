"""Images that are BGR in training and RGB in validation, or the other way round."""

import math
from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import TRAINING, VALIDATION, Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

SWAPPED = Fault(
    "Red and blue seem swapped: red lies {theirs:+.0f} levels from blue in {other}, and "
    "{ours:+.0f} here{reason}.",
    "OpenCV gives BGR, so add `cv2.cvtColor(image, cv2.COLOR_BGR2RGB)` after cv2.imread.",
)
IMAGENET = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
SURE_ERRORS, SUSPECT_ERRORS = 3, 8  # standard errors, with and without OpenCV on one side


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    for other in job.others(loader, TRAINING) if loader.role == VALIDATION else ():
        (ours, our_errors), (theirs, their_errors) = _red_less_blue(loader), _red_less_blue(other)
        if ours * theirs >= 0 or not 0.4 < -ours / theirs < 2.5:
            continue
        blue, red = (loader, other) if ours < 0 else (other, loader)
        is_read_apart = _uses_opencv(blue) and not _uses_opencv(red)
        # Validation is often sorted, so its first classes may be blue by themselves.
        is_read_apart &= blue is other or "cvtColor" not in blue.first.names
        if min(our_errors, their_errors) > (SURE_ERRORS if is_read_apart else SUSPECT_ERRORS):
            reason = f", and only {blue.name} reads with OpenCV" if is_read_apart else ""
            facts = {"ours": 255 * ours, "theirs": 255 * theirs, "other": other.name}
            yield SWAPPED.found(is_read_apart, reason=reason, **facts)


def _uses_opencv(loader: Loader) -> bool:
    return not loader.first.names.isdisjoint(("imread", "imdecode"))


def _red_less_blue(loader: Loader) -> tuple[float, float]:
    """The mean before any normalisation, and the standard errors by which it differs from 0."""
    seen = loader.contents
    if (count := seen[counts.IMAGES]) < 8:
        return 0, 0
    means, deviations = [0.0] * 3, [1.0] * 3
    if seen[f"{counts.SCALE}:normalised"]:
        means, deviations = loader.first.dataset.normalisation or IMAGENET
    red, blue = (seen[name] / count for name in (counts.RED, counts.BLUE))
    spread = math.sqrt(max(1e-12, seen[counts.RED_BLUE_SQUARES] / count - (red - blue) ** 2))
    gap = (red * deviations[0] + means[0]) - (blue * deviations[2] + means[2])
    return gap, abs(gap) / (spread * deviations[0]) * math.sqrt(count)
