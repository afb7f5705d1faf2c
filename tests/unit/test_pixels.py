import io
import math
import random

import numpy as np
import pytest
from PIL import Image, ImageOps

from images import encoded, photo
from loaderbench.workloads.contract import Kept
from loaderbench.workloads.images import checks
from loaderbench_runtime.images import transforms

TRANSFORMS = ["decode", "augment", "eval", "train"]


def compare(jpeg, pixels, transform):
    return checks.compare(jpeg, pixels, transforms.TRANSFORMS[transform])


def noise(number, size):
    return Image.fromarray(np.random.default_rng(number).integers(0, 256, (*size, 3), np.uint8))


SOURCES = {
    "photo": lambda number: photo(number, (400, 300)),
    "small photo": lambda number: photo(number, (32, 32)),
    "noise": lambda number: noise(number, (250, 250)),
}


def random_box(image, rng):
    while True:
        area, ratio = rng.uniform(0.08, 1) * image.width * image.height, rng.uniform(3 / 4, 4 / 3)
        width, height = round(math.sqrt(area * ratio)), round(math.sqrt(area / ratio))
        if width <= image.width and height <= image.height:
            left, top = rng.randint(0, image.width - width), rng.randint(0, image.height - height)
            return left, top, left + width, top + height


def transformed(jpeg, transform, seed):
    image, rng = Image.open(io.BytesIO(jpeg)).convert("RGB"), random.Random(seed)
    if transform == "train":
        image = image.crop(random_box(image, rng)).resize((224, 224), Image.Resampling.BILINEAR)
    if transform == "eval":
        image = ImageOps.cover(image, (256, 256), Image.Resampling.BILINEAR)
        left, top = (image.width - 224) // 2, (image.height - 224) // 2
        image = image.crop((left, top, left + 224, top + 224))
    if transform in ("augment", "train") and seed % 2:
        image = ImageOps.mirror(image)
    if transform == "augment":
        image.paste(0, (5, 9, 13, 17))
    return np.asarray(image).transpose(2, 0, 1)


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("transform", TRANSFORMS)
def test_the_right_image_matches_and_another_does_not(transform, source):
    jpegs = [encoded(SOURCES[source](number)) for number in range(4)]
    for number, jpeg in enumerate(jpegs):
        pixels = transformed(jpeg, transform, number)
        assert compare(jpeg, pixels, transform).holds
        assert not compare(jpegs[number - 1], pixels, transform).holds


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize(
    "spoil",
    [lambda p: p[::-1], lambda p: p[:, ::-1], np.zeros_like, lambda p: p // 2],
    ids=["BGR", "upside down", "black", "dark"],
)
def test_spoilt_pixels_do_not_match(transform, spoil):
    jpeg = encoded(photo(0, (400, 300)))
    assert not compare(jpeg, spoil(transformed(jpeg, transform, 0)), transform).holds


def test_work_left_out_does_not_match():
    jpeg = encoded(photo(1, (300, 300)))
    uncropped = np.asarray(Image.open(io.BytesIO(jpeg)).resize((224, 224))).transpose(2, 0, 1)
    assert not compare(jpeg, uncropped, "eval").holds
    assert not compare(jpeg, transformed(jpeg, "decode", 0), "augment").holds


def test_the_search_recovers_the_crop_and_the_flip():
    image = photo(0, (400, 300))
    jpeg = encoded(image)
    crop = compare(jpeg, transformed(jpeg, "train", 3), "train").crop
    assert crop.flipped
    assert crop.box == pytest.approx(random_box(image, random.Random(3)), abs=2)


@pytest.mark.parametrize(
    ("transform", "wrong", "passes"), [("train", 1, True), ("train", 2, False), ("eval", 1, False)]
)
def test_only_a_searched_crop_may_miss_and_only_once(transform, wrong, passes):
    jpeg = encoded(photo(0))
    right = transformed(jpeg, transform, 0)
    kept = [Kept(n, jpeg, 255 - right if n < wrong else right) for n in range(4)]
    assert (checks.check_content(kept, transforms.TRANSFORMS[transform]).faults == []) == passes
