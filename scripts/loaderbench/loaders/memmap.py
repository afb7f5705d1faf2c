"""PyTorch's DataLoader over one file that is mapped into memory, as tokens are commonly read."""

import json
import mmap
from functools import cached_property
from pathlib import Path
from typing import Any

from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.loaders.data_loader import Permuted, ResumablyPermuted
from loaderbench.loaders.on_gpu import OnGpu
from loaderbench.loaders.transforms import Pipeline
from loaderbench.loaders.tuned_transforms import TunedPipeline


class _Mapped:
    def __init__(self, location: Location, spec: LoadSpec, pipeline: Any) -> None:
        self._folder, self._pipeline = Path(location.url), pipeline
        index = json.loads((self._folder / "index.json").read_text())
        self._edges, self._targets = [0, *index["ends"]], index["targets"]
        self._ids = [n for n, target in enumerate(self._targets) if spec.selects(target)]

    @cached_property
    def _file(self) -> mmap.mmap:
        """The mapped file, which each worker opens itself since a map cannot be sent to a spawned
        one.
        """
        with (self._folder / "samples.bin").open("rb") as file:
            return mmap.mmap(file.fileno(), self._edges[-1], prot=mmap.PROT_READ)

    def __len__(self) -> int:
        return len(self._ids)

    def __getitem__(self, position: int) -> Any:
        sample_id = self._ids[position]
        stored = self._file[self._edges[sample_id] : self._edges[sample_id + 1]]
        return self._pipeline.from_bytes(sample_id, stored, self._targets[sample_id])


class Loader(Permuted):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline = Pipeline(spec)
        super().__init__(_Mapped(location, spec, pipeline), spec, pipeline)


class TunedLoader(ResumablyPermuted):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline = TunedPipeline(spec)
        super().__init__(_Mapped(location, spec, pipeline), spec, pipeline)


class GpuLoader(OnGpu):
    reader = TunedLoader
