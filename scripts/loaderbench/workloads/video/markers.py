"""Videos whose every frame spells its own number, its video's, and each position.

Red rises with the column and green with the row. Blue has a band for each bit of the numbers.
"""

from typing import Any, NamedTuple

import numpy as np

WIDTH, HEIGHT, FRAMES, KEYFRAME_EVERY = 256, 192, 96, 12
FRAME_BITS, ID_BITS = 7, 5
BANDS_START, BAND_ROWS = 48, 8  # so that they fill the middle half
_RAMP_START, _RAMP_SLOPE, _DARK, _BRIGHT = 32, 0.75, 64, 192


class MarkerReading(NamedTuple):
    """What was read off each frame of a clip.

    Places are the frame's centre, in the source's pixels.
    """

    x: list[float]
    y: list[float]
    numbers: list[int]
    ids: list[int]


def marker(number: int) -> bytes:
    from loaderbench.workloads.video.encoding import h264  # a loader's env may lack PyAV

    pixels = np.full((HEIGHT, WIDTH, 3), _DARK, np.uint8)
    pixels[..., 0] = np.rint(_RAMP_START + _RAMP_SLOPE * (np.arange(WIDTH) + 0.5))
    pixels[..., 1] = np.rint(_RAMP_START + _RAMP_SLOPE * (np.arange(HEIGHT)[:, None] + 0.5))

    def frame(code: int) -> Any:
        bits = np.repeat(code >> np.arange(FRAME_BITS + ID_BITS) & 1, BAND_ROWS)
        pixels[BANDS_START : BANDS_START + len(bits), :, 2] = np.where(bits, _BRIGHT, _DARK)[
            :, None
        ]
        return pixels

    frames = ((frame(number << FRAME_BITS | n), n % KEYFRAME_EVERY == 0) for n in range(FRAMES))
    return h264(frames, 30, 10)


def read(clip: Any) -> MarkerReading:
    """Reads a delivered marker clip of 3 x T x H x W."""
    red, green, blue = clip[..., 2::4].mean(axis=3, dtype=np.float32)
    side = green.shape[1]
    offsets = np.arange(side) + 0.5 - side / 2
    rise, middle = np.polyfit(offsets, green.T, 1)
    # Every fourth column was taken, whose own middle lies half a pixel to the right.
    x = (red.mean(axis=1) - 0.5 * rise - _RAMP_START) / _RAMP_SLOPE
    bands = _RAMP_START + _RAMP_SLOPE * (
        BANDS_START + BAND_ROWS * (np.arange(FRAME_BITS + ID_BITS) + 0.5)
    )
    rows = (bands - middle[:, None]) / np.maximum(rise, 1e-3)[:, None] + side / 2
    bits = np.take_along_axis(blue, rows.clip(0, side - 1).astype(int), 1) > (_DARK + _BRIGHT) / 2
    ids, numbers = np.divmod(bits @ 2 ** np.arange(bits.shape[1]), 2**FRAME_BITS)
    y = (middle - _RAMP_START) / _RAMP_SLOPE
    return MarkerReading(x.tolist(), y.tolist(), numbers.tolist(), ids.tolist())
