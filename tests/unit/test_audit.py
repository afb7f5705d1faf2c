"""The audit and the fingerprints, on transforms by Pillow with one mistake planted."""

import io
import random
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageOps

from images import encoded, photo
from loaderbench.workloads.fingerprints import fingerprints_of, reuse_fault
from loaderbench.workloads.images import markers
from loaderbench.workloads.images.audit import audit_faults
from loaderbench.workloads.images.checks import fingerprint_fault
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.transforms import TRANSFORMS, RandomCrop, central_box, random_box

SIZE = markers.WIDTH, markers.HEIGHT
IDS = [*range(160)] * 3


@cache
def marker(number, shrunk):
    image = Image.open(io.BytesIO(markers.marker(number)))
    image.draft("RGB", (SIZE[0] // shrunk, SIZE[1] // shrunk))
    return image.convert("RGB")


def reading(number, box, flipped=False, shrunk=1, resample=Image.Resampling.BILINEAR):
    left, top, width, height = (each / shrunk for each in box)
    image = marker(number % 16, shrunk).resize(
        (224, 224), resample, (left, top, left + width, top + height)
    )
    return markers.read(np.asarray(ImageOps.mirror(image) if flipped else image).transpose(2, 0, 1))


def drawn(seed=0):
    draws = random.Random(seed)
    return [(random_box(*SIZE, RandomCrop(), draws), draws.random() < 0.5) for _id in IDS]


def first_fault(readings, transform="train"):
    return next(audit_faults(IDS, readings, TRANSFORMS[transform]), "")


@pytest.mark.parametrize("resample", ["NEAREST", "BILINEAR", "BICUBIC", "BOX"])
def test_the_box_the_flip_and_the_id_are_read_whatever_the_filter(resample):
    for number, (box, flipped) in enumerate(drawn()[:20]):
        found = reading(number, box, flipped, resample=Image.Resampling[resample])
        left, top, width, height = box
        assert found[:4] == pytest.approx(
            (left + width / 2, top + height / 2, width, height), abs=1.5
        )
        assert (found.flipped, found.level, found.damaged_share) == (flipped, number % 16, 0)


@pytest.mark.parametrize(("shrunk", "fault"), [(1, ""), (2, "resolution is lost")])
def test_an_image_that_was_halved_before_its_crop_shows(shrunk, fault):
    readings = [reading(n, *draw, shrunk) for n, draw in zip(IDS, drawn(), strict=True)]
    assert first_fault(readings).partition(":")[0] == fault


@pytest.mark.parametrize(
    ("box", "options", "fault"),
    [
        (central_box(*SIZE), {}, ""),
        (central_box(*SIZE), {"shrunk": 4}, "resolution is lost"),
        (central_box(*SIZE), {"flipped": True}, "the transform flips none"),
        ((0, 0, *SIZE), {}, "another part"),
    ],
)
def test_the_central_crop(box, options, fault):
    found = first_fault([reading(n, box, **options) for n in range(16)] * 30, "eval")
    assert fault in found if fault else not found


def simulated(draws):
    """The readings that these boxes and flips would give, without making the images."""
    return [
        markers.MarkerReading(left + w / 2, top + h / 2, w, h, flipped, n % 16, 0, [], None)
        for n, ((left, top, w, h), flipped) in zip(IDS, draws, strict=True)
    ]


def with_crop(crop):
    draws = random.Random(1)
    return [(random_box(*SIZE, crop, draws), flipped) for _box, flipped in drawn()]


TRUE = drawn()


@pytest.mark.parametrize(
    ("draws", "fault"),
    [
        (with_crop(RandomCrop(scale=(0.14, 1))), "area has a narrower range"),
        (with_crop(RandomCrop(scale=(0.08, 0.5))), "area has a narrower range"),
        (with_crop(RandomCrop(ratio=(0.9, 1.1))), "random crop's"),
        ([((0, 0, *box[2:]), flip) for box, flip in TRUE], "place across"),
        ([(central_box(*SIZE), flip) for _box, flip in TRUE], "the crop is not random"),
        ([TRUE[n // 16] for n in range(480)], "the crop is not random"),
        ([TRUE[n // 32 * 16 + n % 16] for n in range(480)], "workers or epochs share"),
        (TRUE[:160] * 3, "samples keep their crop"),
        ([TRUE[n % 160 if n % 5 == 0 else n] for n in range(480)], "samples keep their crop"),
        ([(box, False) for box, _flip in TRUE], "0 of 480 images are flipped"),
        ([(box, flip and n % 2) for n, (box, flip) in enumerate(TRUE)], "flips about half"),
        ([(box, TRUE[n % 160][1]) for n, (box, _) in enumerate(TRUE)], "samples keep their flip"),
        ([(box, n // 15 % 2) for n, (box, _) in enumerate(TRUE)], "successive ones share it"),
    ],
)
def test_randomness_that_is_missing_narrowed_or_shared_is_named(draws, fault):
    assert fault in "; ".join(audit_faults(IDS, simulated(draws), TRANSFORMS["train"]))


def test_true_draws_raise_no_alarm():
    assert [seed for seed in range(100) if first_fault(simulated(drawn(seed)))] == []


def test_a_fingerprint_is_the_same_in_a_batch_and_in_a_list():
    batch = np.random.default_rng(0).integers(256, size=(5, 3, 9, 7), dtype=np.uint8)
    assert np.array_equal(fingerprints_of(batch), fingerprints_of(list(batch)))
    assert set(fingerprints_of(batch)[2]) == set(batch[2, 1, 4])


@pytest.mark.parametrize(
    ("repeated", "flat", "is_fault"), [(100, 0, True), (60, 0, False), (100, 100, False)]
)
def test_only_varied_samples_that_nearly_all_repeat_are_reuse(repeated, flat, is_fault):
    first, second = np.random.default_rng(0).integers(256, size=(2, 100, 16))
    first[:flat] = 0
    second[:repeated] = first[:repeated]
    assert bool(reuse_fault([(range(100), first), (range(99, -1, -1), second[::-1])])) == is_fault


@pytest.mark.parametrize(("band", "is_fault"), [(0, True), (40, False)])
def test_black_is_no_fault_where_the_source_has_it(band, is_fault):
    image = ImageOps.expand(photo(2, (200, 150)).point(lambda level: 40 + level // 2), (0, band))
    dataset = SimpleNamespace(encoded=lambda _id: encoded(image), decoding=Decoding())
    fault = fingerprint_fault([0], np.zeros((1, 16), np.uint8), dataset, TRANSFORMS["train"])
    assert bool(fault) == is_fault
