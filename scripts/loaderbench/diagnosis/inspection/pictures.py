"""The scale and the colours of a batch's images, its still clips, and its blended masks."""

from collections import Counter
from typing import Any

import torch

from loaderbench.diagnosis import counts as keys
from loaderbench.diagnosis.inspection.batches import has_images, place_of

_MASKS, _FEWEST_BLENDS = 4, 3
_NORMALISATIONS = [((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)), ((0.5,) * 3, (0.5,) * 3)]
_TWICE_BY_255 = "scaled twice: they were divided by 255 two times"


def count_pictures(tensors: dict[tuple[Any, ...], torch.Tensor], counts: Counter[str]) -> None:
    images = None
    for path, tensor in tensors.items():
        is_named_mask = any(word in str(path).lower() for word in ("mask", "seg", "label"))
        if images is None and tensor.ndim == 4 and has_images(tensor) and not is_named_mask:
            images = tensor.movedim(-1, 1) if tensor.shape[1] > 3 else tensor
            counts[keys.IMAGE_BATCHES] = 1
            _count_colours(images, counts)
            if images.is_floating_point() and (how := _wrong_scale(images)):
                counts[f"{keys.WRONG_SCALE}:{how}"] = 1
    if volumes := [each for each in tensors.values() if each.ndim == 5]:
        _count_clips(volumes[0], counts)
    for path, tensor in tensors.items():
        if volumes and tensor is not volumes[0] and tensor.ndim > 3:  # by its middle slices
            tensor = tensor[:, 0] if tensor.ndim == 5 and tensor.shape[1] == 1 else tensor
            tensor = tensor[:, tensor.shape[1] // 2]
        if (images is None and not volumes) or tensor is images or tensor.dtype == torch.bool:
            continue
        masks = tensor[:, 0] if tensor.ndim == 4 and tensor.shape[1] == 1 else tensor
        if masks.ndim == 3 and min(masks.shape[1:]) >= 8:
            counts[f"{keys.MASK_BATCHES}:{place_of(path)}"] = 1
            if name := _blending(masks[:_MASKS].float(), "mask" in str(path).lower()):
                counts[f"{name}:{place_of(path)}"] = 1


def _count_colours(images: torch.Tensor, counts: Counter[str]) -> None:
    some = images[:, :, :: images.shape[2] // 32 + 1, :: images.shape[3] // 32 + 1].float()
    low, high = float(some.min()), float(some.max())
    scale = "normalised" if low < -0.1 else "from 0 to 255" if high > 20 else "from 0 to 1"
    counts[f"{keys.SCALE}:{scale if images.is_floating_point() else 'bytes'}"] = 1
    if some.shape[1] == 3 and low == low:  # which NaN is not
        red, _green, blue = some.mean((2, 3)).T / (255 if high > 20 else 1)
        sums = {keys.RED: red, keys.BLUE: blue, keys.RED_BLUE_SQUARES: (red - blue) ** 2}
        counts.update({keys.IMAGES: len(red)} | {k: float(v.sum()) for k, v in sums.items()})


def _count_clips(clips: torch.Tensor, counts: Counter[str]) -> None:
    """Time is the first axis that is too long to be the colours."""
    if axis := next((n for n in (1, 2) if clips.shape[n] > 3), None):
        frames = clips.movedim(axis, 1)[..., ::4, ::4].flatten(2)
        is_still = (frames == frames[:, :1]).flatten(1).all(1) & (frames[:, 0].float().std(1) > 0)
        counts.update({keys.CLIPS: len(clips), keys.STILL_CLIPS: int(is_still.sum())})


def _wrong_scale(images: torch.Tensor) -> str:
    """Compares each channel's range with the one that a known mistake would give."""
    some = images[:16, :, :: images.shape[2] // 32 + 1].float()
    ranges = list(zip(some.amin((0, 2, 3)).tolist(), some.amax((0, 2, 3)).tolist(), strict=True))
    mistakes = [(_TWICE_BY_255, [(0.0, 1 / 255)] * 3)]
    for means, deviations in _NORMALISATIONS:
        channels = list(zip(means, deviations, strict=True))
        once = [(-mean / deviation, (1 - mean) / deviation) for mean, deviation in channels]
        for how, before in (
            (_TWICE_BY_255, [(0.0, 1 / 255)] * 3),
            ("scaled twice: they were normalised two times", once),
            ("normalised as if they lay in [0, 1], but lay in [0, 255]", [(0.0, 255.0)] * 3),
        ):
            pairs = zip(before, channels, strict=True)
            mistakes.append((how, [((a - m) / d, (b - m) / d) for (a, b), (m, d) in pairs]))
    if all(-3 / 255 < low < 0 < high < 3 / 255 for low, high in ranges):
        return "divided by 255 after they were normalised"
    return next((how for how, wanted in mistakes if all(map(_fills, ranges, wanted))), "")


def _fills(seen: tuple[float, float], wanted: tuple[float, float]) -> bool:
    (low, high), (least, most) = seen, wanted
    slack = (most - least) / 500
    return least - slack <= low and high <= most + slack and high - low > 0.85 * (most - least)


def _blending(masks: torch.Tensor, is_named_mask: bool) -> str:
    """Looks for values that fill no region, and lie between their neighbours' values."""
    middle = masks[:, 1:-1, 1:-1]
    above, below = masks[:, :-2, 1:-1], masks[:, 2:, 1:-1]
    left, right = masks[:, 1:-1, :-2], masks[:, 1:-1, 2:]
    is_solid = (middle == above) & (middle == below) & (middle == left) & (middle == right)
    if is_solid.float().mean() < 0.5:  # a photo, or a map of depths
        return ""
    classes = middle[is_solid].unique()
    is_stray = ~torch.isin(middle, classes)
    strays = middle[is_stray].unique()
    is_between = ((above - middle) * (below - middle) < 0) | (
        (left - middle) * (right - middle) < 0
    )
    if len(strays) < _FEWEST_BLENDS or is_between[is_stray].float().mean() < 0.9:
        return ""
    if not torch.equal(classes, classes.round()):
        return ""
    if classes.max() > 1:
        return keys.BLENDED
    return keys.MAYBE_BLENDED if is_named_mask else ""  # soft edges may be meant
