"""Deep Lake 3's open loader, `Dataset.pytorch()`."""

from collections.abc import Iterable
from functools import partial
from typing import Any

from loaderbench.loaders.activeloop import import_quietly, torch_dataset_of
from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.streams import Streamed
from loaderbench.loaders.tensor_views import TENSORS, only_reader, open_view, stored_in
from loaderbench.loaders.transforms import Item, Pipeline

deeplake = import_quietly("deeplake")
TorchDataset = torch_dataset_of("deeplake")


def _selected(location: Location, spec: LoadSpec) -> Any:
    # `deeplake.random.seed()` would also load the closed engine, which reports to Sentry.
    deeplake.random.internal_seed = spec.seed + spec.rank
    return open_view(deeplake, location, spec)


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        self._pipeline = Pipeline(spec)
        self._loader = _selected(location, spec).pytorch(
            tensors=TENSORS,
            decode_method={"image": "pil"},
            transform=self._prepare,
            return_index=False,
            shuffle=True,
            batch_size=spec.batch_size,
            num_workers=spec.workers,
            collate_fn=self._pipeline.collate,
            pin_memory=spec.on_cuda,
        )

    def _prepare(self, row: Any) -> Item:
        return self._pipeline.from_image(row["sample_id"][0], row["image"], row["target"][0])

    def epoch(self, index: int) -> Iterable[Batch]:
        return iter(self._loader)


class TunedLoader(Streamed):
    """The dataset behind `.pytorch()`, which would send each image to the main process alone."""

    def __init__(self, location: Location, spec: LoadSpec) -> None:
        rows = TorchDataset(
            _selected(location, spec),
            TENSORS,
            transform=stored_in,
            num_workers=spec.workers,
            shuffle=True,
            decode_method={"image": "tobytes"},
        )
        super().__init__(spec, partial(only_reader, rows))


class GpuLoader(OnGpu):
    reader = TunedLoader
