"""One trial of `pytorch` into a real model, for a GPU machine that has torch and no conda.

    python benchmarks/lone_trial.py resnet50

It needs torch, torchvision and Pillow. It has the harness's clock, consumer and delivery check, but
no supervisor, so no cold cache, no limits and no NVML.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

from loaderbench.analysis.training import training_figures
from loaderbench.consumers.training import Training
from loaderbench.datasets.store import Index
from loaderbench.loaders.contract import LoadSpec, Location
from loaderbench.loaders.pytorch import Loader
from loaderbench.trial.delivery import check_delivery
from loaderbench.trial.epochs import Schedule, Stopwatch

CLASSES = 10


class _Unsupervised:
    def progress(self) -> None: ...

    def mark(self, wait: bool) -> None: ...


def _write_noise(folder: Path, samples: int, side: int) -> Index:
    rng = np.random.default_rng(0)
    files = [(f"{number}.jpg", number % CLASSES) for number in range(samples)]
    for name, _label in files:
        Image.fromarray(rng.integers(256, size=(side, side, 3), dtype=np.uint8)).save(folder / name)
    (folder / "index.json").write_text(json.dumps(files))
    return Index(width=[side] * samples, height=[side] * samples, target=[n for _name, n in files])


def _trial(model: str, samples: int, side: int, workers: int) -> None:
    has_gpu = any(Path("/dev").glob("nvidia[0-9]*"))
    spec = LoadSpec("stock", "augment", 64, workers, 0, samples, "labels", False, on_cuda=has_gpu)
    settings = {"model": model, "classes": CLASSES, "device": "auto", "machine_has_gpu": has_gpu}
    consumer = Training(settings, spec)
    with tempfile.TemporaryDirectory() as folder:
        index = _write_noise(Path(folder), samples, side)
        stopwatch = Stopwatch(Schedule(3, samples, samples, 1), _Unsupervised(), consumer)
        notes = stopwatch.run(lambda: Loader(Location(folder), spec))
    written = json.loads(json.dumps(notes.epochs, default=vars))
    epochs = [{**each, "ranks": [each], "counters": {}} for each in written]
    record = {"epochs": epochs, "devices": [consumer.device], "setup_s": notes.setup_s}
    faults = [fault for each in written for fault in check_delivery([each], index, spec)["faults"]]
    figures = training_figures({**record, "consumer_setup_s": None})
    rate = samples / epochs[-1]["elapsed_s"]
    print(json.dumps({"faults": faults, "samples_per_s": rate, **figures}, indent=1))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("model", choices=["resnet18", "resnet50"])
    for option, default in {"samples": 4096, "side": 224, "workers": 2}.items():
        parser.add_argument(f"--{option}", type=int, default=default)
    _trial(**vars(parser.parse_args()))
