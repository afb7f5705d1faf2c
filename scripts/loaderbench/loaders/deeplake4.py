"""Deep Lake 4's `Dataset.pytorch()` under PyTorch's DataLoader. The library decodes."""

from collections.abc import Iterable
from typing import Any

import deeplake
import torch
from PIL import Image
from torch.utils.data import DataLoader

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.transforms import Item, Pipeline


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._pipeline = Pipeline(spec)
        dataset = deeplake.open_read_only(location.url, creds=location.s3_options())
        self._loader = DataLoader(
            dataset.pytorch(transform=self._prepare),
            batch_size=spec.batch_size,
            num_workers=spec.workers,
            shuffle=True,
            collate_fn=self._pipeline.collate,
            generator=torch.Generator().manual_seed(spec.seed),
        )

    def _prepare(self, row: Any) -> Item:
        pixels = row["image"]
        if pixels.shape[2:] == (1,):  # a grey image, which Pillow wants without the axis
            pixels = pixels[..., 0]
        return self._pipeline.from_image(row["id"], Image.fromarray(pixels), row["target"])

    def epoch(self, index: int) -> Iterable[Batch]:
        return iter(self._loader)
