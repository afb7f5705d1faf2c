"""Hugging Face datasets: mapped into memory from a disk, and streamed from S3."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import datasets
from datasets.distributed import split_dataset_by_node
from torch.utils.data import DataLoader

from loaderbench.loaders.contract import Batch, LoadSpec, Location, Unsupported
from loaderbench.loaders.data_loader import FromRows, data_loader, sampler_of
from loaderbench.loaders.huggingface_sources import (
    holds_parts,
    images_in_place,
    parts_in_place,
    stream_of,
)
from loaderbench.loaders.library_state import LibraryState
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline

try:
    from torchdata.stateful_dataloader import StatefulDataLoader
except ImportError:  # only a state needs it
    StatefulDataLoader = None


def _mapped(location: Location, spec: LoadSpec, image: Any) -> Any:
    if location.index:
        rows = images_in_place(location)
    else:
        paths = sorted(Path(location.url).glob("*.arrow"))
        rows = datasets.concatenate_datasets([datasets.Dataset.from_file(str(p)) for p in paths])
    rows = rows.cast_column("image", image)
    if spec.classes is None:
        return rows
    # Or it would write its cache among the shards.
    return rows.filter(spec.selects, input_columns="target", keep_in_memory=True)


def _streamed(location: Location, spec: LoadSpec, image: Any) -> Any:
    if location.index:
        rows = parts_in_place(location)
    else:
        rows = stream_of("arrow", f"{location.url}/*.arrow", location)
    rows = rows.cast_column("image", datasets.Image(decode=False))
    if spec.classes is not None:  # which would decode every image first
        rows = rows.filter(spec.selects, input_columns="target")
    rows = rows.shuffle(spec.seed, buffer_size=spec.shuffle_buffer).cast_column("image", image)
    return split_dataset_by_node(rows, spec.rank, spec.ranks)


class _Arrow(LibraryState):
    def __init__(self, location: Location, spec: LoadSpec, pipeline: Any, decode: bool) -> None:
        image, streams = datasets.Image(decode=decode), location.on_s3 or holds_parts(location)
        rows = (_streamed if streams else _mapped)(location, spec, image)
        sampler = None if streams else sampler_of(rows, spec)
        self._shuffler: Any = rows if streams else sampler
        # A stream's state leaves out its shuffle buffer.
        self.resumes_exactly = bool(StatefulDataLoader) and not streams
        kind = StatefulDataLoader if spec.saves_state and StatefulDataLoader else DataLoader
        self._loader = data_loader(rows, spec, pipeline, kind, sampler=sampler)

    def epoch(self, index: int) -> Iterable[Batch]:
        if hasattr(self._shuffler, "set_epoch"):
            self._shuffler.set_epoch(index)
        return iter(self._loader)

    def state_dict(self) -> Any:
        if not StatefulDataLoader:
            raise Unsupported("its state needs StatefulDataLoader: pip install torchdata")
        return super().state_dict()


class Loader(_Arrow):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        # The library obeys every EXIF tag, also where boxes refer to the stored pixels.
        has_tags = any("EXIF" in kind for kind in spec.decoding.unusual)
        decode = (pipeline := Pipeline(spec)).takes_pil_images and not has_tags
        rows = FromRows(pipeline, decoded=True) if decode else _Undecoded(pipeline)
        super().__init__(location, spec, rows, decode)


class _Undecoded(FromRows):
    def collate(self, rows: Sequence[Any]) -> Batch:
        return super().collate([row | {"image": _encoded(row["image"])} for row in rows])


def _encoded(image: dict[str, Any]) -> bytes:
    return image["bytes"] or Path(image["path"]).read_bytes()


class TunedLoader(_Arrow):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        super().__init__(location, spec, _Undecoded(TunedPipeline(spec)), decode=False)


class GpuLoader(OnGpu):
    reader = TunedLoader
