"""The transforms in DALI's own operators."""

from typing import Any

from nvidia.dali import fn, math, types

from loaderbench.loaders.contract import (
    CROP_RATIO,
    CROP_SCALE,
    CROP_SIZE,
    CUTOUT_SIZE,
    EVAL_SHORT_SIDE,
)


def transformed_by_dali(jpegs: Any, transform: str, on_gpu: bool, tuned: bool) -> Any:
    """Stock ends as DALI's examples do, with channels first. Tuned leaves them last."""
    decoding = {
        "device": "mixed" if on_gpu else "cpu",
        "output_type": types.RGB,
        "use_fast_idct": tuned and transform in ("train", "eval"),
    }
    flip = fn.random.coin_flip() if transform in ("train", "augment") else 0
    antialiased = {"interp_type": types.INTERP_TRIANGULAR}
    if transform == "train":
        images = fn.decoders.image_random_crop(
            jpegs, random_area=CROP_SCALE, random_aspect_ratio=CROP_RATIO, **decoding
        )
        if tuned:  # a region that ends before it starts is mirrored while it is resized
            left = fn.cast(flip, dtype=types.FLOAT)
            top, bottom = 0 * left, 0 * left + 1
            region = {"roi_start": fn.stack(top, left), "roi_end": fn.stack(bottom, 1 - left)}
            return fn.resize(
                images, size=[CROP_SIZE] * 2, roi_relative=True, **region, **antialiased
            )
        images = fn.resize(images, size=[CROP_SIZE] * 2, **antialiased)
    else:
        images = fn.decoders.image(jpegs, **decoding)
    if transform == "eval":
        images = fn.resize(images, resize_shorter=EVAL_SHORT_SIDE, **antialiased)
        images = fn.crop(images, crop=[CROP_SIZE] * 2)
    if transform == "augment":
        images = _cut_out(images, fn.peek_image_shape(jpegs)[:2])
    if tuned:
        return fn.flip(images, horizontal=flip) if transform == "augment" else images
    return fn.crop_mirror_normalize(images, mirror=flip, dtype=types.UINT8, output_layout="CHW")


def _cut_out(images: Any, sides: Any) -> Any:
    places = math.max(sides - CUTOUT_SIZE + 1, 1)
    corner = math.floor(fn.random.uniform(range=[0, 0.999999], shape=[2]) * places)
    return fn.erase(images, anchor=corner, shape=[CUTOUT_SIZE] * 2, axis_names="HW", fill_value=0)
