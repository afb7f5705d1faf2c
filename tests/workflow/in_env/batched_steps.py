"""Prints how the steps for a whole batch compare with Pillow's, on the CPU."""

import io
import json
import random
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch.utils._python_dispatch import TorchDispatchMode

from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images import batched, resampling
from loaderbench_runtime.images.transforms import TRANSFORMS

CPU, WORK = torch.device("cpu"), batched.Batched(TRANSFORMS["train"], "labels")


class Launches(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, operator, _types, arguments=(), options=None):
        self.count += not operator.is_view
        return operator(*arguments, **options or {})


def error(file, draw, delivered):
    box = draw.left, draw.top, draw.left + draw.across, draw.top + draw.down
    crop = Image.open(io.BytesIO(file)).convert("RGB").crop(box)
    wanted = crop.resize((224, 224), Image.Resampling.BILINEAR)
    wanted = np.asarray(ImageOps.mirror(wanted) if draw.flipped else wanted, float)
    return np.abs(delivered.permute(1, 2, 0).numpy() - wanted).mean()


def launches(file, count):
    undecoded = WORK.pack([(file, 0)] * count)[0]
    with Launches() as counted:
        WORK.finish(undecoded, CPU)
    return counted.count


if __name__ == "__main__":
    random.seed(0)
    files = {path.stem: path.read_bytes() for path in sorted(Path(sys.argv[1]).iterdir())}
    undecoded = WORK.pack([(file, 0) for file in files.values()])[0]
    images, draws = (
        WORK.finish(undecoded, CPU),
        [batched.Draw(*d) for d in undecoded.draws.tolist()],
    )
    # A PNG arrives in planes, as from nvJPEG. The CPU's decoder takes a call for each image.
    found = {"launches": [launches(files["png"], count) for count in (2, 64)]}
    found["errors"] = dict(zip(files, map(error, files.values(), draws, images), strict=True))
    batched.GROUP_PIXELS = 200_000
    found["same_in_groups"] = torch.equal(WORK.finish(undecoded, CPU), images)
    white = torch.full((2**24,), 255, dtype=torch.uint8)  # its sum passes 2^31 in the middle
    starts = torch.arange(0, 2**24, 2**12)
    found["white"] = resampling._resampled(white, starts, 0 * starts + 2**12, 3).unique().tolist()
    tags = Image.Exif()
    tags[0x0112] = 6
    Image.new("RGB", (40, 20)).save(turned := io.BytesIO(), "JPEG", exif=tags)
    as_stored = batched.Batched(TRANSFORMS["train"], "boxes", Decoding(rotates=False))
    found["turned"] = as_stored.pack([(turned.getvalue(), [])])[0].draws[0, 1:4].tolist()
    print(json.dumps(found))
