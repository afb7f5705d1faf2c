"""PyTorch's DataLoader over single files; from S3 through Amazon's connector."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from PIL import Image

from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.loaders.data_loader import Permuted
from loaderbench.loaders.transforms import Item, Pipeline

with suppress(ImportError):  # local files need torch alone, as in benchmarks/lone_trial.py
    from s3torchconnector import S3ClientConfig, S3MapDataset


class LocalFiles:
    def __init__(self, location: Location, spec: LoadSpec, pipeline: Pipeline) -> None:
        self._folder = location.url
        self._pipeline = pipeline
        index = json.loads(Path(location.url, "index.json").read_text())
        self._index = [(n, *entry) for n, entry in enumerate(index) if spec.selects(entry[1])]

    def __len__(self) -> int:
        return len(self._index)

    def __getitem__(self, position: int) -> Item:
        sample_id, name, target = self._index[position]
        with Image.open(f"{self._folder}/{name}") as image:
            return self._pipeline.from_image(sample_id, image, target)


def s3_files(location: Location, spec: LoadSpec, pipeline: Pipeline) -> Any:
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

    urls = [f"{location.url}/{name}" for name, target in index if spec.selects(target)]
    return S3MapDataset.from_objects(urls, transform=prepare, **access)


class Loader(Permuted):
    def __init__(self, location: Location, spec: LoadSpec) -> None:
        pipeline = Pipeline(spec)
        files = (s3_files if location.on_s3 else LocalFiles)(location, spec, pipeline)
        super().__init__(files, spec, pipeline)
