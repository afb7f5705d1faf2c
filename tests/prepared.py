"""Runs the dataset stage in this process."""

import json
import tempfile
from pathlib import Path

import numpy as np

from loaderbench.commands import main
from loaderbench.formats import files
from loaderbench.model.store import StoredDataset
from loaderbench.sources.prepare import prepare_dataset
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.stored_forms import with_stored_forms
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import open_rgb


def config_of(seed=0, **settings):
    settings = {k: str(v) if isinstance(v, Path) else v for k, v in settings.items()}
    config = {"seed": seed, "datasets": {"d": settings}, "experiments": {"e": {"datasets": ["d"]}}}
    return load_config(config, [Path.cwd()])


def spec_of(**settings):
    """With `keep_bytes: false`, that of the re-encoded copy."""
    datasets = with_stored_forms(config_of(**settings)).datasets
    return datasets["d" if settings.get("keep_bytes", True) else "d-reencoded"]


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

    def pixels(self, name):
        """As every loader decodes the image."""
        return np.asarray(open_rgb(self.image(name), Decoding(**self.manifest["decoding"])), int)


def converted(source, dest, *options):
    """The description and the samples by name, after `convert` into the format without an env."""
    assert (
        main.run(["convert", str(source), str(dest), "--format", "files", *map(str, options)]) == 0
    )
    lines = (dest / "samples.jsonl").read_text().splitlines()
    names = [json.loads(line)["name"] for line in lines]
    stored = {names[each.id]: each for each in files.read(dest, raw=False)}
    return json.loads((dest / "conversion.json").read_text()), stored
