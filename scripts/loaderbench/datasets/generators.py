"""Synthetic datasets. An image depends on the seed and its number alone."""

import io
from functools import partial

import numpy as np
from PIL import Image

from loaderbench.datasets.listing import Entry, Listing, listing_of

RANDOM_SIDE = 250
RANDOM_CLASSES = 20


def generated_listing(generator: str, samples: int, seed: int) -> Listing:
    entries = (Entry(f"{n:08}.jpg", str(n % RANDOM_CLASSES), n) for n in range(samples))
    return listing_of(generator, lambda number: partial(_noise, seed, number), entries)


def _noise(seed: int, number: int) -> bytes:
    shape = RANDOM_SIDE, RANDOM_SIDE, 3
    pixels = np.random.default_rng([seed, number]).integers(0, 256, shape, np.uint8)
    output = io.BytesIO()
    Image.fromarray(pixels).save(output, "JPEG")
    return output.getvalue()
