"""Hub's `Dataset.pytorch()`. The library decodes."""

from collections.abc import Iterable
from typing import Any

import hub
from hub.integrations.pytorch.dataset import TorchDataset

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.streams import Streamed
from loaderbench.loaders.tensor_views import TENSORS, open_view
from loaderbench.loaders.transforms import Item, Pipeline


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._pipeline = Pipeline(spec)
        self._loader = open_view(hub, location, spec).pytorch(
            tensors=TENSORS,
            transform=self._prepare,
            return_index=False,
            shuffle=True,
            batch_size=spec.batch_size,
            num_workers=spec.workers,
            collate_fn=self._pipeline.collate,
            pin_memory=spec.on_cuda,
        )

    def _prepare(self, row: Any) -> Item:
        return self._pipeline.from_array(row["sample_id"][0], row["image"], row["target"][0])

    def epoch(self, index: int) -> Iterable[Batch]:
        return iter(self._loader)


class TunedLoader(Streamed):
    """The dataset behind `.pytorch()`, which would send each image to the main process alone."""

    def __init__(self, location: Location, spec: LoadSpec) -> None:
        rows = TorchDataset(
            open_view(hub, location, spec),
            tensors=TENSORS,
            tobytes=["image"],
            transform=lambda row: (row["sample_id"][0], row["image"], row["target"][0]),
            num_workers=spec.workers,
            shuffle=True,
            return_index=False,
        )
        super().__init__(spec, lambda _epoch: [rows])
