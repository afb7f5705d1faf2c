"""Compares clips that a loader delivered while timed with a plain decode of the whole video.

A clip whose frames are all shifted alike is still a true clip, so only the audit's spread of starts
shows that. The reference scales as tuned PyAV does, so nothing here measures lost resolution.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
from scipy import fft

from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.comparing import compare_all, wrong_form
from loaderbench.workloads.contract import Kept
from loaderbench_runtime.processing import own_function
from loaderbench_runtime.spec import LoadSpec
from loaderbench_runtime.video.pyav import PyAv, Upright, all_frames
from loaderbench_runtime.video.transforms import Clip

# Errors are mean absolute differences of squares of CELL pixels, in levels of 255.
CELL = 4
FLOOR, CONTRAST_SHARE = 4.0, 0.1
# A frame is wrong if another of the video's fits so much better, colour offsets aside.
NEARER, NEARER_BY = 1.5, 0.3
BLANKS_COMPARED, BLANK_TOLERANCE = 5, 12


def obstacle(spec: LoadSpec) -> str | None:
    return None


def samples_to_keep(spec: LoadSpec) -> int:
    return 2


def form_fault(dtype: str, shape: list[int], sizes: Any, steps: Sequence[Any]) -> str | None:
    if own_function(steps):
        return None
    clip = steps[0]
    return wrong_form(dtype, shape, "torch.uint8", [3, clip.frames, clip.size, clip.size])


def target_holds(delivered: Any, stored: Any, size: Any, steps: Sequence[Any]) -> bool:
    return bool(delivered == stored)


def check_content(kept: Sequence[Kept], steps: Sequence[Any]) -> ContentCheck:
    found = compare_all(compare, kept, steps[0])
    wrong = [each.id for each, (_error, holds) in zip(kept, found, strict=True) if not holds]
    fault = f"wrong frames in {len(wrong)} of {len(found)} clips compared with the reference"
    error = float(np.mean([error for error, _holds in found] or [0]))
    return ContentCheck(len(found), wrong, error, [f"{fault} (id {n})" for n in wrong[:1]])


def fingerprint_fault(
    ids: Sequence[int], fingerprints: Any, dataset: StoredDataset, steps: Sequence[Any]
) -> str | None:
    """Finds blank clips by their fingerprints, from the middle frame's middle row of green."""
    for place in np.flatnonzero(np.ptp(fingerprints, axis=1) == 0)[:BLANKS_COMPARED]:
        frames = map(Upright(steps[0]), all_frames(dataset.encoded(ids[place])))
        near = (
            np.abs(f[..., 1] - float(fingerprints[place, 0])) <= BLANK_TOLERANCE for f in frames
        )
        if not any(each.sum(axis=1).max() >= steps[0].size / 2 for each in near):
            return f"a blank clip was delivered for id {ids[place]}, which has no such area"
    return None


def compare(encoded: bytes, delivered: Any, clip: Clip) -> tuple[float, bool]:
    """The error of a clip of 3 x T x H x W, at the start and the crop that fit it best."""
    frames = np.moveaxis(delivered, 0, -1)
    wanted = np.stack([_cells(each) for each in frames])
    contrasts = np.abs(_centred(wanted)).mean(axis=(1, 2))
    count, clearest = PyAv(encoded).count, int(contrasts.argmax())
    clips = [clip.numbers(start, count) for start in range(clip.last_start(count) + 1)]
    candidates = islice(all_frames(encoded), clips[0][clearest], clips[-1][clearest] + 1)
    top, left = _corner(map(Upright(clip), candidates), frames[clearest])
    rows = []  # for each frame of the video, its errors against each of the clip's
    for frame in map(Upright(clip), all_frames(encoded)):
        difference = wanted - _cells(frame[top : top + clip.size, left : left + clip.size])
        rows.append([np.abs(each).mean(axis=(1, 2)) for each in (difference, _centred(difference))])
    errors, shapes = np.array(rows).swapaxes(0, 1)
    places = np.arange(clip.frames)
    best = min(clips, key=lambda n: (shapes[n, places] + errors[n, places] / 4).sum())
    are_close = errors[best, places] <= FLOOR + CONTRAST_SHARE * contrasts
    # Frames of a fade differ in nothing but their offsets, so both measures must find a better one.
    fits = [each[best, places] <= NEARER * each + NEARER_BY for each in (errors, shapes)]
    return float(errors[best, places].mean()), bool(are_close.all() and (fits[0] | fits[1]).all())


def _cells(pixels: Any) -> Any:
    """The means of small squares of pixels, as a row for each colour."""
    height, width = (side - side % CELL for side in pixels.shape[:2])
    rows = pixels[:height, :width].reshape(height // CELL, CELL, -1).sum(axis=1, dtype=np.float32)
    rows = rows.reshape(height // CELL, width, 3)
    sums: Any = sum(rows[:, n::CELL] for n in range(CELL))
    return np.ascontiguousarray(sums.reshape(-1, 3).T) / CELL**2


def _centred(cells: Any) -> Any:
    return cells - cells.mean(axis=-1, keepdims=True)


def _corner(frames: Iterable[Any], square: Any) -> tuple[int, int]:
    """The corner of the square, in whichever frame it fits best."""
    wanted = square[..., 1] - square[..., 1].mean(dtype=np.float32)
    least, corner, kernel = math.inf, (0, 0), None
    for frame in frames:
        green = frame[..., 1] - np.float32(128)
        shape = [fft.next_fast_len(side, real=True) for side in green.shape]
        kernel = fft.rfft2(wanted, shape).conj() if kernel is None else kernel
        down, across = (_windows(side, len(wanted)) for side in green.shape)
        sums, squares = (down @ each @ across.T for each in (green, green**2))
        products = fft.irfft2(fft.rfft2(green, shape) * kernel, shape)[: len(down), : len(across)]
        # Less a constant, the variance of the difference, which a decoder's bias does not move.
        spread = squares - sums**2 / wanted.size - 2 * products
        if spread.min() < least:
            least, corner = spread.min(), divmod(int(spread.argmin()), spread.shape[1])
    return corner


@cache
def _windows(side: int, size: int) -> Any:
    """A row for each place of a window along a side, with ones where it lies."""
    places = side - size + 1
    return np.tri(places, side, size - 1) - np.tri(places, side, -1)
