"""What Zarr and N5 share: one uncompressed array through TensorStore, and an index beside it.

Raw images are a chunk each. Encoded ones vary in length, so they lie end to end in one dimension.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorstore as ts

from loaderbench.formats.contract import RAW_SHAPE, Sample, Samples

CHUNK_BYTES = 8 * 2**20


class ChunkedArray:
    def __init__(
        self, driver: str, no_compression: dict[str, Any], reverse_axes: bool = False
    ) -> None:
        self._driver = driver
        self._metadata = no_compression
        self._step = -1 if reverse_axes else 1

    def _spec(self, folder: Path) -> dict[str, Any]:
        return {
            "driver": self._driver,
            "kvstore": {"driver": "file", "path": f"{folder}/images"},
            # Every format is flushed once, at the end; TensorStore would flush each chunk too.
            "context": {"file_io_sync": False},
        }

    def _samples_first(self, array: Any) -> Any:
        return array.T if self._step < 0 else array

    def write(self, samples: Samples, folder: Path) -> None:
        shape = (len(samples), *RAW_SHAPE) if samples.raw else (samples.total_bytes,)
        chunk = (1, *RAW_SHAPE) if samples.raw else (CHUNK_BYTES,)
        array = ts.open(
            {**self._spec(folder), "metadata": self._metadata},
            create=True,
            dtype=ts.uint8,
            shape=shape[:: self._step],
            chunk_layout=ts.ChunkLayout(chunk_shape=chunk[:: self._step]),
        ).result()
        array = self._samples_first(array)
        index = []
        pending, written = bytearray(), 0
        for sample_id, image, target in samples:
            index.append((written + len(pending), len(image), target))
            if samples.raw:
                array[sample_id].write(image).result()
                continue
            pending += image
            # Whole chunks only: a partial write would read the chunk and write it again.
            ready = len(pending) - (
                0 if sample_id == len(samples) - 1 else len(pending) % CHUNK_BYTES
            )
            if ready:
                array[written : written + ready].write(
                    np.frombuffer(pending[:ready], np.uint8)
                ).result()
                pending, written = pending[ready:], written + ready
        (folder / "index.json").write_text(json.dumps(index))

    def read(self, folder: Path, raw: bool) -> Iterator[Sample]:
        spec = self._spec(folder)
        spec["recheck_cached_data"] = False
        spec["context"]["cache_pool"] = {"total_bytes_limit": 4 * CHUNK_BYTES}
        array = self._samples_first(ts.open(spec, read=True).result())
        for sample_id, (start, length, target) in enumerate(
            json.loads((folder / "index.json").read_text())
        ):
            stored = array[sample_id if raw else slice(start, start + length)].read().result()
            yield Sample(sample_id, stored if raw else stored.tobytes(), target)
