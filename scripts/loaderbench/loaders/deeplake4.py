"""Deep Lake 4's `Dataset.pytorch()` under PyTorch's DataLoader. The library decodes."""

from typing import Any

import deeplake
from PIL import Image

from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.loaders.data_loader import Permuted
from loaderbench.loaders.transforms import Item, Pipeline


def _selected(dataset: Any, spec: LoadSpec) -> Any:
    if spec.classes is None:
        return dataset
    column, values = "target", spec.classes
    if spec.task == "boxes":  # which are text to the library
        column, values = (
            "id",
            [n for n, each in enumerate(dataset["target"][:]) if spec.selects(each)],
        )
    return dataset.query(f"SELECT * WHERE {column} IN ({', '.join(map(str, values))})")


class Loader(Permuted):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._pipeline = Pipeline(spec)
        dataset = deeplake.open_read_only(location.url, creds=location.s3_options())
        rows = _selected(dataset, spec).pytorch(transform=self._prepare)
        super().__init__(rows, spec, self._pipeline)

    def _prepare(self, row: Any) -> Item:
        pixels = row["image"]
        if pixels.shape[2:] == (1,):  # a grey image, which Pillow wants without the axis
            pixels = pixels[..., 0]
        return self._pipeline.from_image(row["id"], Image.fromarray(pixels), row["target"])
