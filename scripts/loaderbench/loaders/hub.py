"""Hub's `Dataset.pytorch()`. The library decodes."""

import pickle
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from loaderbench.loaders.activeloop import import_quietly, torch_dataset_of
from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.streams import Streamed
from loaderbench.loaders.tensor_views import TENSORS, only_reader, open_view, stored_in
from loaderbench.loaders.transforms import Pipeline

hub = import_quietly("hub")
TorchDataset = torch_dataset_of("hub")


def _selected(location: Location, spec: LoadSpec) -> Any:
    view = open_view(hub, location, spec)
    if spec.classes is not None:  # it keeps a view's rows in a tuple, and then shuffles in place
        (rows,) = view.index.values
        rows.value = list(rows.value)
    return view


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._pipeline = Pipeline(spec)
        self._loader = _selected(location, spec).pytorch(
            tensors=TENSORS,
            transform=self._prepare,
            return_index=False,
            shuffle=True,
            batch_size=spec.batch_size,
            num_workers=spec.workers,
            collate_fn=self._collate,
            pin_memory=spec.on_cuda,
        )

    def _prepare(self, row: Any) -> Any:
        """Transforms a row, and packs its target as an array, which is all that Hub's
        buffer takes.
        """
        ids = row["sample_id"]
        _id, image, target = self._pipeline.from_array(ids[0], row["image"], row["target"][0])
        return ids, image, np.frombuffer(pickle.dumps(target), np.uint8).copy()

    def _collate(self, rows: Sequence[Any]) -> Batch:
        items = [(int(ids[0]), image, pickle.loads(bytes(np.asarray(t)))) for ids, image, t in rows]
        return self._pipeline.collate(items)

    def epoch(self, index: int) -> Iterable[Batch]:
        return iter(self._loader)


class TunedLoader(Streamed):
    """The dataset behind `.pytorch()`, which would send each image to the main process alone."""

    def __init__(self, location: Location, spec: LoadSpec) -> None:
        rows = TorchDataset(
            _selected(location, spec),
            tensors=TENSORS,
            tobytes=["image"],
            transform=stored_in,
            num_workers=spec.workers,
            shuffle=True,
            return_index=False,
        )
        super().__init__(spec, partial(only_reader, rows))


class GpuLoader(OnGpu):
    reader = TunedLoader
