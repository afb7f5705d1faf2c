"""An image under its mask's classes in colour, for `inspect`."""

import numpy as np
from PIL import Image

from loaderbench.workloads.pictures import as_data_url
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import open_rgb
from loaderbench_runtime.masks.pairs import pair_in

_COLOURS = np.random.default_rng(0).integers(0, 256, (256, 3), np.uint8)
_COLOURS[[0, 255]] = [[0], [255]]


def shown(data: bytes, decoding: Decoding) -> tuple[str, str]:
    classes = (pair := pair_in(data)).classes()
    image = open_rgb(pair.image, pair.decoding(decoding, classes))
    picture = as_data_url(Image.blend(image, Image.fromarray(_COLOURS[classes]), 0.5))
    return picture, f"classes {', '.join(map(str, np.unique(classes)))}"
