"""Holds a sample's boxes and its mask against its image."""

from collections import Counter
from typing import Any

import numpy as np

from loaderbench.diagnosis import counts as keys
from loaderbench.diagnosis.inspection.batches import fingerprint, walk
from loaderbench.diagnosis.inspection.values import array_of

MOST_SAMPLES, MOST_MASKS, MOST_MISSES = 96, 24, 8
_SIDE = 64  # to which a mask and its image are thinned out
_NO_TARGETS = ("attention", "pixel_mask", "pad", "valid", "ignore")


class TargetCounter:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._samples = self._masks = self._misses = 0

    def see(self, sample: Any, is_first: bool) -> int:
        """Gives a fingerprint of the sample's boxes or mask, or 0."""
        if self._misses >= MOST_MISSES and not self._samples:
            return 0
        arrays = [(str(path).lower(), e) for path, e in walk(sample) if hasattr(type(e), "reshape")]
        images = [e for name, e in arrays if _is_image(e.shape) and not _is_named_mask(name)]
        size = images and (images[0].shape[1:] if images[0].shape[0] <= 4 else images[0].shape[:2])
        for name, array in arrays if size else ():
            is_boxes = len(array.shape) == 2 and array.shape[1] == 4
            is_mask = array is not images[0] and _is_mask(name, array, size)
            if (is_boxes or is_mask) and (values := array_of(array)) is not None and values.any():
                self._samples += 1
                if is_first and is_boxes and self._samples <= MOST_SAMPLES:
                    is_named = "box" in name or "Box" in type(array).__name__
                    _count_boxes(values.astype(float), size, is_named, self._counts)
                elif is_first and is_mask and self._masks < MOST_MASKS:
                    self._masks += 1
                    self._counts.update(_fit_of(values.reshape(size), array_of(images[0])))
                return fingerprint(values)
        self._misses += not size
        return 0

    def take_counts(self) -> Counter[str]:
        taken, self._counts = self._counts, Counter()
        return taken


def _is_image(shape: Any) -> bool:
    return len(shape) == 3 and shape[1] >= 16 and (shape[0] in (1, 3, 4) or shape[2] == 3)


def _is_named_mask(name: str) -> bool:
    return any(word in name for word in ("mask", "seg", "label"))


def _is_mask(name: str, array: Any, size: Any) -> bool:
    is_of_classes = "float" not in str(array.dtype) or _is_named_mask(name)
    fits = tuple(array.shape) in (tuple(size), (1, *size), (*size, 1))
    return fits and is_of_classes and not any(word in name for word in _NO_TARGETS)


def _count_boxes(boxes: Any, size: Any, is_named: bool, counts: Counter[str]) -> None:
    """The form of the boxes is unknown, so each is counted."""
    boxes = boxes[boxes.min(axis=1) < boxes.max(axis=1)]  # the others are padding
    sides = np.ones(2) if boxes.max(initial=0) <= 1.5 else np.array(size[::-1], float)
    first, second = boxes[:, :2], boxes[:, 2:]
    counts.update({keys.BOXES: len(boxes), keys.NAMED_BOXES: len(boxes) * is_named})
    for axis, name in enumerate("xy"):
        counts[f"{keys.INVERTED}:{name}"] += int((second < first)[:, axis].sum())
    counts[keys.INVERTED] += int((second < first).any(axis=1).sum())
    for form, (one, other) in {
        "xyxy": (first, second),
        "yxyx": (first[:, ::-1], second[:, ::-1]),
        "xywh": (first, first + second),
        "cxcywh": (first - second / 2, first + second / 2),
    }.items():
        low, high = np.minimum(one, other), np.maximum(one, other)
        inside = (high.clip(0, sides) - low.clip(0, sides)).prod(axis=1)
        counts[f"{keys.OUTSIDE}:{form}"] += int((inside < 0.6 * (high - low).prod(axis=1)).sum())


def _fit_of(mask: Any, image: Any) -> list[str]:
    """Finds the flip and the shift under which the mask's edges best lie on the image's."""
    if image is None:
        return []
    step = max(1, max(mask.shape) // _SIDE)
    image = image if image.shape[0] <= 4 else np.moveaxis(image, -1, 0)
    edges = _edges(image[:, ::step, ::step].astype(np.float32))
    outline = (_edges(mask[None, ::step, ::step].astype(np.float32)) > 0).astype(np.float32)
    edges, outline = edges - edges.mean(), outline - outline.mean()
    if not (scale := float(np.linalg.norm(edges) * np.linalg.norm(outline))):
        return []
    spectrum = np.fft.rfft2(edges)
    fits = [
        np.fft.irfft2(spectrum * np.fft.rfft2(np.flip(outline, axes)).conj(), edges.shape) / scale
        for axes in ((), 0, 1, (0, 1))
    ]
    best, as_it_is = (
        max(each.max() for each in fits),
        np.roll(fits[0], (1, 1), (0, 1))[:3, :3].max(),
    )
    if as_it_is > 0.8 * best:
        return [keys.FITTING_MASKS]
    return [keys.MISPLACED_MASKS] if best > max(0.3, 1.5 * as_it_is) else []


def _edges(planes: Any) -> Any:
    down, across = (np.abs(np.diff(planes, axis=axis)).sum(axis=0) for axis in (1, 2))
    return down[:, 1:] + across[1:]
