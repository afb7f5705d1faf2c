"""Prints, for loaders that an argument would or would not spoil, the objection to advising it."""

import json
import multiprocessing

import numpy as np
from pipelines import OneOpenFile, Rows, Stream, loader, pixels
from torch.utils.data import Subset

from loaderbench.diagnosis.experiments.sameness import Sameness

MORE, LASTING = ("num_workers", 2), ("persistent_workers", True)


class ByEpoch(Rows):
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __getitem__(self, n):
        return pixels(n) + self.epoch


class LateCurriculum(ByEpoch):
    def __getitem__(self, n):
        return pixels(n) + (self.epoch > 30)


class BySharedEpoch(Rows):
    epoch = multiprocessing.Value("i")

    def set_epoch(self, epoch):
        self.epoch.value = epoch

    def __getitem__(self, n):
        return pixels(n) + self.epoch.value


class ChangedInPlace(Rows):
    stored = np.ones((200, 3))

    def __getitem__(self, n):
        self.stored[n] /= 2
        return self.stored[n].copy()


CASES = {
    "harmless workers": (loader(Rows(), num_workers=0), MORE),
    "harmless for unseeded generators": (
        loader(Rows(noise=lambda _n: np.random.default_rng().random())),
        LASTING,
    ),
    "harmless for a shared epoch": (loader(BySharedEpoch()), LASTING),
    "harmless for a stream": (loader(Stream(noisy=True), num_workers=0), MORE),
    "an open file": (loader(OneOpenFile(), num_workers=0), MORE),
    "set_epoch behind a subset": (loader(Subset(ByEpoch(), range(99))), LASTING),
    "set_epoch that tells late": (loader(LateCurriculum()), LASTING),
    "a change in place": (loader(ChangedInPlace()), LASTING),
    "a stream that is not shared out": (loader(Stream(by_worker=False), num_workers=0), MORE),
}

if __name__ == "__main__":
    print(
        json.dumps(
            {name: Sameness(one).objection_to(*change, {}) for name, (one, change) in CASES.items()}
        )
    )
