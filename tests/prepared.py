"""Runs the dataset stage in this process."""

import json
import tempfile
from pathlib import Path

from loaderbench.datasets.prepare import prepare_dataset
from loaderbench.model.store import StoredDataset
from loaderbench.plan.config import load_config


def config_of(seed=0, **settings):
    settings = {k: str(v) if isinstance(v, Path) else v for k, v in settings.items()}
    config = {"seed": seed, "datasets": {"d": settings}, "experiments": {"e": {"datasets": ["d"]}}}
    return load_config(config, [Path.cwd()])


def spec_of(**settings):
    return config_of(**settings).datasets["d"]


class Prepared:
    def __init__(self, **settings):
        with tempfile.TemporaryDirectory() as folder:
            prepare_dataset(spec_of(**settings), 2, Path(folder, "manifest.json"))
            self.manifest = json.loads(Path(folder, "manifest.json").read_text())
            stored = StoredDataset(Path(folder))
            self.names = stored.index.name
            self.images = [stored.encoded(n) for n in range(len(stored))]
        self.targets = stored.index.target
        if self.manifest["task"] == "labels":
            self.targets = [self.manifest["classes"][each] for each in self.targets]
        self.skipped = {each["name"]: each["reason"] for each in self.manifest["skipped"]}

    @property
    def samples(self):
        return sorted(zip(self.images, self.targets, strict=True))

    @property
    def labels(self):
        return dict(zip(self.names, self.targets, strict=True))

    def image(self, name):
        return self.images[self.names.index(name)]
