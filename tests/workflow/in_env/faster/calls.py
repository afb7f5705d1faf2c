"""Each shortcut against the function that it replaces, on seeded, hard inputs."""

import io
import random

import numpy as np
import torch
from comparing import levels_apart, said_by
from PIL import Image, ImageFilter
from torchvision.transforms import functional, v2

from loaderbench_runtime import faster
from loaderbench_runtime.images import turbo
from loaderbench_runtime.speedup import self_check


def hard_jpeg(draws):
    """Noise, a halftone or blocks of pure colours, which make filters overshoot and clip."""
    width = draws.choice([draws.randint(40, 99), draws.randint(170, 420), draws.randint(170, 900)])
    height, grain = max(28_000 // width + 1, draws.randint(40, 420)), draws.choice([1, 1, 2, 3, 9])
    shape = height // grain + 1, width // grain + 1, draws.choice([1, 3, 3])
    levels = draws.choice([2, 2, 256])
    values = np.random.default_rng(draws.getrandbits(32)).integers(0, levels, shape)
    values = (values * (255 // (levels - 1))).repeat(grain, 0).repeat(grain, 1)[:height, :width]
    image = Image.fromarray(np.broadcast_to(values, (height, width, 3)).astype(np.uint8))
    options = {"quality": draws.choice([60, 100]), "subsampling": draws.randrange(3)}
    image.save(file := io.BytesIO(), "JPEG", comment=b"kept", **options)
    return file.getvalue()


def any_box(draws, size):
    (left, right), (top, bottom) = (sorted(draws.sample(range(n + 1), 2)) for n in size)
    return left, top, right, bottom


def any_side(draws):
    return draws.choice([draws.randint(1, 9), draws.randint(10, 500), 224])


def hold(call, shortcut, bound, pixels="rounded", count=60):
    """`call` takes an image and random draws. The check at run time is off, so it hides nothing."""

    class Calls:
        def __getitem__(self, number):
            draws = random.Random(number)
            image = Image.open(io.BytesIO(hard_jpeg(draws))).convert("RGB")
            try:
                return call(image, draws)
            except Exception as error:
                return type(error), str(error)

    self_check.Shortcut._is_due = lambda *_given: False
    fast = faster(plain := Calls(), pixels=pixels)
    levels, said = said_by(lambda: [levels_apart(plain[n], fast[n], 1) for n in range(count)])
    assert (shortcut in fast._faster_shortcuts.used, "turned" in said) == (True, False), said
    assert max(levels) <= bound, levels
    return levels


def case_crops_and_flips_are_exact(_folder):
    def call(image, draws):
        for _step in range(3):
            image = draws.choice([image, image.copy(), image.transpose(draws.choice([0, 0, 1, 2]))])
            image = draws.choice([image, image.crop(any_box(draws, image.size))])
        return image, np.array(image), image.crop((-2.5, 1.5, 9, 9))

    def region(image, draws):
        return image.crop(any_box(draws, image.size))

    hold(call, "decoding", 0)
    hold(region, "decoding", 0, count=200)
    turbo.turbojpeg = lambda: None
    hold(region, "decoding", 0)


def resized(image, draws):
    image = draws.choice([image, image.crop(any_box(draws, image.size)), image.transpose(0)])
    image = image.resize((any_side(draws), any_side(draws)), draws.choice([None, 2, 3]))
    return draws.choice([image, image.crop(any_box(draws, image.size))])


def case_a_resize_is_within_two_levels(_folder):
    assert max(hold(resized, "resizing", 2, count=400)) > 0


def case_an_exact_resize_is_pillows(_folder):
    hold(resized, "decoding", 0, "exact", count=120)


def case_a_reduced_decoding_keeps_the_picture(_folder):
    def call(image, draws):
        return np.array(image.resize((draws.randint(4, 9),) * 2)).astype(np.float32)

    hold(call, "decoding at a reduced scale", 24, "close")


def case_blurs_are_within_two_levels(_folder):
    def call(image, draws):
        sizes = [draws.choice([1, 3, 9, 23]) for _axis in "xy"]
        sigmas = [draws.choice([0.1, draws.uniform(0.1, 2), 9.0]) for _axis in "xy"]
        by_v2 = v2.GaussianBlur(sizes).transform(image, {"sigma": sigmas})
        return by_v2, functional.gaussian_blur(image, sizes[0], sigmas[0])

    hold(call, "blurring", 1, count=30)


def case_pillows_blur_is_approximated_only_if_close(_folder):
    def call(image, draws):
        blurred = image.filter(ImageFilter.GaussianBlur(draws.uniform(0.1, 2.9)))
        return blurred.crop((12, 12, 30, 30))

    hold(call, "decoding", 0, count=9)
    hold(call, "Pillow's blur", 3, "close", count=30)


def case_shears_and_shifts_are_within_two_levels(_folder):
    def call(image, draws):
        slope = draws.choice([0, 0.5, -1, draws.uniform(-0.4, 0.4)])
        shift = draws.choice([0, 0.5, -3, 1e6, draws.uniform(-120, 120)])
        data = draws.choice([(1, slope, shift, 0, 1, 0), (1, 0, 0, slope, 1, shift)])
        colour = draws.choice([None, (124, 116, 104), "red", 7])
        return image.transform(image.size, 0, data, resample=3, fillcolor=colour)

    hold(call, "shearing", 1, count=120)


def case_hues_sharpness_and_tensors_are_exact(_folder):
    def normalised(image, draws):
        mean, deviation = ([draws.uniform(0.1, 2) for _channel in "rgb"] for _figure in range(2))
        return functional.normalize(functional.to_tensor(image), torch.tensor(mean), deviation)

    hold(lambda x, draws: functional.adjust_hue(x, draws.uniform(-0.5, 0.5)), "changing hues", 0)
    hold(lambda image, _draws: image.filter(ImageFilter.SMOOTH), "sharpening", 0)
    hold(lambda image, _draws: functional.to_tensor(image), "making tensors", 0)
    hold(normalised, "normalising", 0)


def case_bad_arguments_raise_the_librarys_errors(_folder):
    calls = [
        lambda image: image.crop((9, 9, 2, 2)),
        lambda image: image.crop("box"),
        lambda image: image.crop(area=3),
        lambda image: image.resize((0, 5)),
        lambda image: image.resize((9.0, 9.0)),
        lambda image: image.resize((9, 9), 99),
        lambda image: image.resize(),
        lambda image: image.transpose(0.0),
        lambda image: image.convert("HSX"),
        lambda image: image.transform(image.size, 0, (1, 0, 0, 0, 1, 0), 3, fillcolor="reddish"),
        lambda image: functional.gaussian_blur(image, [4, 3], [1.0, 1.0]),
        lambda image: functional.gaussian_blur(image, 3, -1.0),
        lambda image: functional.normalize(functional.to_tensor(image), [0.5] * 3, [0.0] * 3),
        lambda image: (image.close(), image.copy()),
    ]
    hold(lambda image, draws: draws.choice(calls)(image), "decoding", 0, count=100)
