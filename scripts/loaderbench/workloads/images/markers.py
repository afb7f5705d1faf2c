"""Images that spell their id and each position, so that what was done to one can be read off it.

Red rises with the column and green with the row. Blue's mean is the id, under two fine gratings.
"""

import io
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

# Large enough that a decoder which is asked for "at least 224 pixels" will halve it.
WIDTH, HEIGHT = 640, 480
_RAMP_START, _RAMP_SLOPES = 16, (0.35, 0.45)
_LEVELS, _LEVEL_START, _LEVEL_STEP = 16, 80, 6
_GRATING_PERIODS, _GRATING_AMPLITUDE = (3.5, 6.0), 24  # across and down
_FINEST_PERIOD = 2.6  # in delivered pixels; any resize may smooth a finer one away
_EDGE = 6  # pixels that a resize may have mixed with what lay outside the crop
_OFF_THE_RAMP = 16


class MarkerReading(NamedTuple):
    """What was read off one marker. Its places are in the source's pixels."""

    x: float  # of the centre
    y: float
    width: float
    height: float
    flipped: bool
    level: int  # which `level_of` gives for its id
    damaged_share: float
    details: list[float | None]  # the share of each grating that is left, if it can be there
    black_corner: list[int] | None  # in the delivered pixels


def level_of(number: int) -> int:
    return number % _LEVELS


def marker(number: int) -> bytes:
    places = np.arange(WIDTH)[None] + 0.5, np.arange(HEIGHT)[:, None] + 0.5
    ramps = [_RAMP_START + slope * each for slope, each in zip(_RAMP_SLOPES, places, strict=True)]
    waves = sum(
        np.sin(2 * np.pi * each / p) for p, each in zip(_GRATING_PERIODS, places, strict=True)
    )
    blue = _LEVEL_START + _LEVEL_STEP * level_of(number) + _GRATING_AMPLITUDE * waves
    pixels = np.dstack(np.broadcast_arrays(*ramps, blue)).round().astype(np.uint8)
    Image.fromarray(pixels).save(output := io.BytesIO(), "JPEG", quality=97, subsampling=0)
    return output.getvalue()


def read(pixels: Any) -> MarkerReading:
    """Reads a delivered marker of 3 x H x W."""
    red, green, blue = pixels
    x, width, off_across = _ramp(red[::4], _RAMP_SLOPES[0])
    y, height, off_down = _ramp(green.T[::4], _RAMP_SLOPES[1])
    lines = blue.mean(axis=0), blue.mean(axis=1)
    details = list(map(_detail, lines, (width, height), _GRATING_PERIODS))
    rows, columns = np.nonzero(blue < 8)  # a marker has no blue that dark
    corner = [int(columns.min()), int(rows.min())] if len(rows) else None
    level = round((float(lines[1].mean()) - _LEVEL_START) / _LEVEL_STEP)
    return MarkerReading(
        x, y, abs(width), height, width < 0, level, max(off_across, off_down), details, corner
    )


def _ramp(channel: Any, slope: float) -> tuple[float, float, float]:
    """Fits a ramp along the rows: its centre, its extent, and the share of pixels that are
    off it.
    """
    side = channel.shape[1]
    inner, places = channel[:, _EDGE:-_EDGE], (np.arange(side) + 0.5 - side / 2)[_EDGE:-_EDGE]
    rise, middle = np.polyfit(places, inner.mean(axis=0), 1)
    off = np.abs(inner - (middle + rise * places).astype(np.float32)) > _OFF_THE_RAMP
    return float((middle - _RAMP_START) / slope), float(rise * side / slope), float(off.mean())


def _detail(line: Any, extent: float, period: float) -> float | None:
    frequency = abs(extent) / len(line) / period
    if frequency > 1 / _FINEST_PERIOD:
        return None
    near = frequency * np.linspace(0.98, 1.02, 9)  # the extent is itself a measurement
    waves = np.exp(-2j * np.pi * np.outer(near, np.arange(len(line))))
    return float(2 * np.abs((waves * (line - line.mean())).mean(axis=1)).max() / _GRATING_AMPLITUDE)
