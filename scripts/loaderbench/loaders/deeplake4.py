"""Deep Lake 4's `Dataset.pytorch()` under PyTorch's DataLoader. The library decodes."""

from collections.abc import Sequence
from typing import Any

import deeplake

from loaderbench.formats.deep_lake_path import deep_lake_path
from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.loaders.data_loader import Permuted, ResumablyPermuted
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.transforms import Item, Pipeline
from loaderbench.loaders.tuned_transforms import Stored, TunedPipeline


def _selected(location: Location, spec: LoadSpec) -> Any:
    dataset = deeplake.open_read_only(deep_lake_path(location.url), creds=location.s3_options())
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
        rows = _selected(location, spec).pytorch(transform=self._prepare)
        super().__init__(rows, spec, self._pipeline)

    def _prepare(self, row: Any) -> Item:
        return self._pipeline.from_array(row["id"], row["image"], row["target"])


class TunedLoader(ResumablyPermuted):
    """Asks for a batch's stored bytes at once."""

    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._rows, self._pipeline = _selected(location, spec), TunedPipeline(spec)
        super().__init__(self, spec, self._pipeline)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitems__(self, positions: Sequence[int]) -> list[Stored]:
        asked = [self._rows[position].get_bytes_async("image") for position in positions]
        rows, jpegs = self._rows[list(positions)], (future.result() for future in asked)
        return list(map(self._pipeline.from_bytes, rows["id"], jpegs, rows["target"]))


class GpuLoader(OnGpu):
    reader = TunedLoader
