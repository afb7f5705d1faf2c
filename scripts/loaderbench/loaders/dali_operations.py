"""An image's steps in DALI's own operators."""

from typing import Any

from nvidia.dali import fn, math, types

from loaderbench.loaders.contract import LoadSpec, Unsupported
from loaderbench_runtime.images.decoding import NEED_NO_TREATMENT
from loaderbench_runtime.images.transforms import (
    CentreCrop,
    Cutout,
    RandomCrop,
    RandomFlip,
    no_operator,
    split_crop,
)


def transformed_by_dali(jpegs: Any, spec: LoadSpec, on_gpu: bool, tuned: bool) -> Any:
    """Decodes and transforms images. Stock puts channels first, and tuned leaves them last."""
    if kinds := sorted(set(spec.decoding.unusual) - NEED_NO_TREATMENT - {"EXIF rotation"}):
        raise Unsupported(
            f"DALI's decoder would show some images otherwise ({kinds[0]}). It needs them "
            "re-encoded, by `keep_bytes: false` in a study or by `convert --no-keep-bytes`"
        )
    crop, others = split_crop(spec.steps)
    decoding = {
        "device": "mixed" if on_gpu else "cpu",
        "adjust_orientation": spec.decoding.rotates,
        "output_type": types.RGB,
        "use_fast_idct": tuned and crop is not None,
    }
    if percent := spec.knobs.get("hw_decoder_load"):
        if percent > 100:
            raise Unsupported(f"hw_decoder_load is in percent, and cannot be {percent}")
        decoding["hw_decoder_load"] = percent / 100
    # A cutout's place is uniform, so the flip may come before it or after.
    flip = fn.random.coin_flip() if RandomFlip() in others else None
    antialiased = {"interp_type": types.INTERP_TRIANGULAR}
    if isinstance(crop, RandomCrop):
        images = fn.decoders.image_random_crop(
            jpegs, random_area=crop.scale, random_aspect_ratio=crop.ratio, **decoding
        )
        region = {}
        if tuned and flip is not None:  # a region that ends before it starts is mirrored
            left, flip = fn.cast(flip, dtype=types.FLOAT), None
            start, end = fn.stack(0 * left, left), fn.stack(0 * left + 1, 1 - left)
            region = {"roi_start": start, "roi_end": end, "roi_relative": True}
        images = fn.resize(images, size=[crop.size] * 2, **region, **antialiased)
    else:
        images = fn.decoders.image(jpegs, **decoding)
    if isinstance(crop, CentreCrop):
        images = fn.resize(images, resize_shorter=crop.short_side, **antialiased)
        images = fn.crop(images, crop=[crop.size] * 2)
    unflipped = [step for step in others if step != RandomFlip()]
    for step in unflipped:
        if crop or not isinstance(step, Cutout):
            raise no_operator("DALI's adapter", step)
        shape = fn.peek_image_shape(jpegs, adjust_orientation=spec.decoding.rotates)
        images = _cut_out(images, shape[:2], step.size)
    if tuned:
        return images if flip is None else fn.flip(images, horizontal=flip)
    mirror = 0 if flip is None else flip
    return fn.crop_mirror_normalize(images, mirror=mirror, dtype=types.UINT8, output_layout="CHW")


def _cut_out(images: Any, sides: Any, size: int) -> Any:
    places = math.max(sides - size + 1, 1)
    corner = math.floor(fn.random.uniform(range=[0, 0.999999], shape=[2]) * places)
    return fn.erase(images, anchor=corner, shape=[size] * 2, axis_names="HW", fill_value=0)
