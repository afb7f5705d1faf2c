"""The medium of images."""

from typing import Any

from loaderbench.workloads.medium import KEYS_FOR_FILES, Capability, Medium
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.processing import PROCESSING
from loaderbench_runtime.images.transforms import (
    TRANSFORMS,
    CentreCrop,
    Normalise,
    RandomCrop,
    Resize,
    resizes,
    size_after,
)
from loaderbench_runtime.processing import Steps


class Images(Medium):
    name = "images"
    capabilities = frozenset(
        {
            Capability.AUDIT,
            Capability.BUILT_IN_MODELS,
            Capability.DECODING_ALONE,
            Capability.FASTER,
            Capability.GPU_DECODING,
            Capability.JPEG_FORMATS,
            Capability.OWN_FUNCTION,
            Capability.PIXEL_SURVEY,
            Capability.RAW_ARRAYS,
            Capability.REENCODING,
            Capability.SHRINKING,
        }
    )
    suffixes = frozenset(
        {"jpg", "jpeg", "jpe", "jfif", "png", "webp", "bmp", "gif", "tif", "tiff", "ppm", "pgm"}
        | {"avif", "jp2", "heic", "heif"}  # HEIC is unreadable, and better listed than passed over
    )
    dataset_keys = KEYS_FOR_FILES | {"value_range"}
    extent_names = ("width", "height")
    generators = {
        "random": 39_000,
        "imagenet-like": 130_000,
        "ffhq-like": 400_000,
        "laion-like": 30_000,
        "images-markers": 150_000,
    }
    processing = PROCESSING
    transforms = TRANSFORMS
    default_transform = "train"
    content = "pixels"
    tuned_decoder = (
        "decodes only the part of a JPEG that the crop keeps, resizes it with fast kernels, and "
        "writes it straight into the batch"
    )
    batch_description = (
        "Samples are uint8, N x 3 x H x W, unless the transform makes them otherwise. Labels are a "
        "tensor of indices into `loader.classes`. Boxes are as torchvision's detectors take them, "
        "with labels from 1."
    )
    marker_count = 160

    def transform_fault(self, steps: Steps) -> str | None:
        step, pairs = steps[0] if steps else None, {}
        if isinstance(step, RandomCrop):
            if max(step.scale, default=0) > 1:
                return "scale is a share of the image's area, and so at most 1."
            pairs = {"scale": step.scale, "ratio": step.ratio}
        elif isinstance(step, CentreCrop):
            pairs = {"size and short_side": (step.size, step.short_side)}
        elif isinstance(step, Resize):
            if step.short_side == step.long_side:  # which torchvision refuses
                return "long_side must be larger than short_side."
            pairs = {"short_side and long_side": (step.short_side, step.long_side)}
        for name, pair in pairs.items():
            if len(pair) != 2 or pair[0] > pair[1]:
                return f"{name} must be two numbers, the smaller first, not {list(pair)}."
        return None

    def sample_bytes(self, steps: Steps) -> int:
        width, height = size_after((4, 3), steps)
        value_bytes = 4 if Normalise() in steps else 1
        return 3 * value_bytes * width * height if resizes(steps) else 0

    def decode_whole(self, encoded: bytes, decoding: Decoding) -> None:
        from loaderbench_runtime.images.turbo import decode_box, whole

        decode_box(encoded, whole, decoding=decoding)

    def raw_array(self, encoded: bytes, decoding: Decoding) -> Any:
        from loaderbench.workloads.images.samples import raw_array

        return raw_array(encoded, decoding)


MEDIUM = Images()
