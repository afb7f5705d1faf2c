"""A picture of a waveform for `inspect`."""

import numpy as np
from PIL import Image

from loaderbench.workloads.pictures import PICTURE_SIDE, as_data_url
from loaderbench_runtime.audio.decoders import by_pyav
from loaderbench_runtime.decoding import Decoding

SHOWN_S, HEIGHT = 30, 60


def shown(data: bytes, decoding: Decoding) -> tuple[str, str]:
    columns = np.array_split(np.abs(by_pyav(data, None, SHOWN_S)), PICTURE_SIDE)
    peaks = np.array([each.max(initial=0) for each in columns])
    is_outside = np.abs(np.linspace(-1, 1, HEIGHT + 1))[:, None] * peaks.max() > peaks
    return as_data_url(Image.fromarray(np.where(is_outside, 245, 60).astype(np.uint8))), ""
