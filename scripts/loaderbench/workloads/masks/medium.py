"""The medium of images that each have a mask of class indices."""

from loaderbench.workloads.medium import Capability, Medium
from loaderbench_runtime.masks.processing import PROCESSING
from loaderbench_runtime.masks.transforms import TRANSFORMS
from loaderbench_runtime.processing import Steps, own_function


class Masks(Medium):
    name = "masks"
    reads = "images"
    capabilities = frozenset({Capability.OWN_FUNCTION, Capability.PAIRS, Capability.PIXEL_SURVEY})
    suffixes = frozenset[str]()
    dataset_keys = frozenset({"labels", "label_column", "image_column", "value_range"})
    extent_names = ("width", "height")
    generators = {"masks-like": 135_000}
    processing = PROCESSING
    transforms = TRANSFORMS
    default_transform = "segment"
    content = "pixels and masks"
    tuned_decoder = "decodes and resizes only the part of an image that the crop keeps"
    batch_description = (
        "Samples are uint8, N x 3 x H x W, unless the transform makes them otherwise. The targets "
        "are masks of class indices, as int64 of N x H x W. Give the loss ignore_index=255, which "
        "is the class of the padding."
    )
    unit = "masks"  # so that no idle time is worked out from a classifier's pace
    batch_divisor = 4

    def transform_fault(self, steps: Steps) -> str | None:
        scale = (1, 1) if own_function(steps) else steps[0].scale
        if len(scale) != 2 or scale[0] > scale[1]:
            return f"scale must be two numbers, the smaller first, not {list(scale)}."
        return None

    def sample_bytes(self, steps: Steps) -> int:
        return 0 if own_function(steps) else 4 * steps[0].size ** 2


MEDIUM = Masks()
