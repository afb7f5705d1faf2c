"""FFCV's compiled pipeline, with its own decoders and augmentations."""

import os
from collections.abc import Iterator
from typing import Any

import ffcv
from ffcv import transforms
from ffcv.fields import JSONField, RGBImageField, decoders
from ffcv.loader import OrderOption

from loaderbench.loaders import contract
from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported, parse_target


def _image_steps(transform: str) -> list[Any]:
    size = (contract.CROP_SIZE, contract.CROP_SIZE)
    flip = transforms.RandomHorizontalFlip()
    decode = decoders.SimpleRGBImageDecoder()
    crop = decoders.RandomResizedCropRGBImageDecoder(size, contract.CROP_SCALE, contract.CROP_RATIO)
    centre = decoders.CenterCropRGBImageDecoder(size, contract.CROP_SIZE / contract.EVAL_SHORT_SIDE)
    return {
        "decode": [decode],
        "augment": [decode, flip, transforms.Cutout(contract.CUTOUT_SIZE)],
        "train": [crop, flip],
        "eval": [centre],
    }[transform]


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        if spec.ragged:
            raise Unsupported("FFCV's batches are fixed buffers: all images must leave in one size")
        if spec.workers > len(os.sched_getaffinity(0)):
            raise Unsupported("FFCV cannot run more threads than the machine has cores")
        self._task = spec.task
        to_tensor = [transforms.ToTensor(), transforms.ToTorchImage()]
        self._loader = ffcv.Loader(
            f"{location.url}/data.beton",
            batch_size=spec.batch_size,
            num_workers=max(1, spec.workers),  # to FFCV, 0 means every core
            order=OrderOption.RANDOM,
            seed=spec.seed,
            drop_last=False,
            pipelines={"image": [*_image_steps(spec.transform), *to_tensor]},
            custom_fields={"image": RGBImageField},
        )

    def epoch(self, index: int) -> Iterator[Batch]:
        for ids, images, stored in self._loader:
            if self._task == "labels":
                targets = stored.reshape(-1)
            else:  # the text buffer keeps its full height in a short last batch
                texts = JSONField.unpack(stored[: len(ids)])
                targets = [parse_target(text, self._task) for text in texts]
            yield Batch(ids.reshape(-1), images, targets)
