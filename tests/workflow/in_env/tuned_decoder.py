"""Prints how the tuned decoder compares with Pillow and torchvision. Runs in a loader's env."""

import io
import json
import random
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision.transforms import CenterCrop, RandomResizedCrop, Resize

from loaderbench_runtime.errors import REMARKS
from loaderbench_runtime.images import tuned, turbo
from loaderbench_runtime.images.transforms import CROP_RATIO, CROP_SCALE, TRANSFORMS, random_box
from loaderbench_runtime.images.tuned import Tuned


def transformed(jpeg, transform):
    return Tuned(TRANSFORMS[transform], "labels").from_bytes(jpeg)[0]


def error(jpeg, seed):
    """At full resolution, for the same crop and flip."""
    source = Image.open(io.BytesIO(jpeg)).convert("RGB")
    random.seed(seed)
    left, top, width, height = box = random_box(*source.size)
    tuned.random_box = lambda *_size_and_crop: box
    crop = source.crop((left, top, left + width, top + height))
    wanted = np.asarray(crop.resize((224, 224), Image.Resampling.BILINEAR), float)
    random.seed(seed)
    wanted = wanted[:, ::-1] if random.random() < 0.5 else wanted
    random.seed(seed)
    return np.abs(transformed(jpeg, "train") - wanted).mean()


def eval_error(jpeg):
    wanted = CenterCrop(224)(Resize(256)(Image.open(io.BytesIO(jpeg)).convert("RGB")))
    return np.abs(transformed(jpeg, "eval") - np.asarray(wanted, float)).mean()


def raises(jpeg):
    try:
        transformed(jpeg, "decode")
    except OSError:
        return True
    return False


def crops(size):
    image = Image.new("L", size)
    theirs = (RandomResizedCrop.get_params(image, CROP_SCALE, CROP_RATIO) for _ in range(1000))
    return [random_box(*size) for _ in range(1000)], [(x, y, w, h) for y, x, h, w in theirs]


if __name__ == "__main__":
    jpegs = {path.stem: path.read_bytes() for path in sorted(Path(sys.argv[1]).rglob("*.[jJ]*"))}
    if sys.argv[2] == "Pillow":
        turbo.turbojpeg = tuned.turbojpeg = lambda: None
    errors = {
        name: np.mean([error(jpeg, f"{name}{n}") for n in range(4)]) for name, jpeg in jpegs.items()
    }
    torch.manual_seed(0)
    found = {
        "errors": errors,
        "eval_errors": {name: eval_error(jpeg) for name, jpeg in jpegs.items()},
        "remarks": sorted(REMARKS),
        "cut_off_raises": [raises(jpeg[: len(jpeg) // 2]) for jpeg in jpegs.values()],
        "crops": [crops(size) for size in ((500, 375), (2000, 100))],
    }
    print(json.dumps(found))
