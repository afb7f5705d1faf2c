"""PyTorch's DataLoader over single files; from S3 through Amazon's connector."""

import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from s3torchconnector import S3ClientConfig, S3MapDataset
from torch.utils.data import DataLoader

from loaderbench.loaders.contract import Batch, LoadSpec, Location
from loaderbench.loaders.transforms import Item, Pipeline


class LocalFiles:
    def __init__(self, folder: Path, pipeline: Pipeline) -> None:
        self._folder = folder
        self._pipeline = pipeline
        self._index = json.loads((folder / "index.json").read_text())

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, position: int) -> Item:
        name, target = self._index[position]
        with Image.open(f"{self._folder}/{name}") as image:
            return self._pipeline.from_image(position, image, target)


def s3_files(location: Location, pipeline: Pipeline) -> S3MapDataset:
    # The connector obeys proxy variables but not no_proxy, so it would never reach the storage.
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        os.environ.pop(name, None)
    access = {
        "region": location.region,
        "endpoint": location.endpoint,
        "s3client_config": S3ClientConfig(force_path_style=location.endpoint is not None),
    }
    index = json.loads(S3MapDataset.from_objects(f"{location.url}/index.json", **access)[0].read())

    def prepare(stored: Any) -> Item:
        sample_id = int(Path(stored.key).stem)
        return pipeline.from_bytes(sample_id, stored.read(), index[sample_id][1])

    urls = [f"{location.url}/{name}" for name, _target in index]
    return S3MapDataset.from_objects(urls, transform=prepare, **access)


class Loader:
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline = Pipeline(spec)
        self._loader = DataLoader(
            s3_files(location, pipeline)
            if location.on_s3
            else LocalFiles(Path(location.url), pipeline),
            batch_size=spec.batch_size,
            num_workers=spec.workers,
            shuffle=True,
            collate_fn=pipeline.collate,
            generator=torch.Generator().manual_seed(spec.seed),
        )

    def epoch(self, index: int) -> Iterable[Batch]:
        return iter(self._loader)
