"""Opens files as Hugging Face datasets with the columns id, image and target."""

import glob
from collections.abc import Iterator
from itertools import islice
from typing import Any
from unittest.mock import patch

import datasets

from loaderbench.loaders.contract import Location
from loaderbench.model.in_place import by_file, read_rows

ROWS_AT_ONCE = 16


def stream_of(builder: str, pattern: str, location: Location) -> Any:
    options = {"endpoint_url": location.endpoint} if location.on_s3 else None
    # The library would report each load to its makers, also one of local files.
    with patch.object(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False):
        return datasets.load_dataset(
            builder, data_files=pattern, split="train", streaming=True, storage_options=options
        )


def holds_parts(location: Location) -> bool:
    """Whether the data in place is shards or parquet files, and not single images."""
    return bool(location.index and read_rows(location.index)[0].field)


def images_in_place(location: Location) -> Any:
    rows = read_rows(location.index or "")
    paths, targets = [f"{location.url}/{row.file}" for row in rows], [row.target for row in rows]
    return datasets.Dataset.from_dict({"id": range(len(rows)), "image": paths, "target": targets})


def parts_in_place(location: Location) -> Any:
    """Streams each file through the library's own reader, as far as the index reaches."""
    rows, parts = read_rows(location.index or ""), []
    is_parquet = isinstance(rows[0].key, int)
    for name, known in by_file(rows).items():
        pattern = glob.escape(f"{location.url}/{name}")
        stream = stream_of("parquet" if is_parquet else "webdataset", pattern, location)
        parts.append(_Part(stream.decode(False), known))
    features = datasets.Features(
        id=datasets.Value("int64"),
        image=datasets.Image(decode=False),
        target=datasets.Value("string" if isinstance(rows[0].target, str) else "int64"),
    )
    return datasets.IterableDataset.from_generator(_samples, features, {"parts": parts})


class _Part:
    def __init__(self, stream: Any, known: Any) -> None:
        self._stream, self._known = stream, known

    def _found(self) -> Iterator[dict[str, Any]]:
        # In a worker, iterating the dataset itself would give this one file to the first worker.
        batches = self._stream.iter(ROWS_AT_ONCE)
        rows = (
            dict(zip(b, each, strict=True))
            for b in batches
            for each in zip(*b.values(), strict=True)
        )
        for number, stored in enumerate(rows):
            if known := self._known.get(stored.get("__key__")) or self._known.get(number):
                sample_id, row = known
                image = next(v for k, v in stored.items() if row.field in (k, k.lower()))
                encoded = image["bytes"] if isinstance(image, dict) else image
                yield {
                    "id": sample_id,
                    "image": {"bytes": encoded, "path": None},
                    "target": row.target,
                }

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return islice(self._found(), len(self._known))


def _samples(parts: list[_Part]) -> Iterator[dict[str, Any]]:
    for part in parts:
        yield from part
