"""The medium of images that each have a mask of class indices.

Masks are found in parallel folders, as twins such as `7_mask.png` or `7.seg.png`, in Pascal VOC's
or Cityscapes' layout, or in a second column of images. A mask is grey or has a palette, and one
with only 0 and 255 has the classes 0 and 1. It is skipped if it has colours, is a JPEG or has
another size than its image. A batch is uint8 of N x 3 x 512 x 512, with int64 masks in which 255
marks padding, so give your loss `ignore_index=255`. A format stores each pair as an uncompressed
zip. Masks cannot be filtered by class.
"""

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
