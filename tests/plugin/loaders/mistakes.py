"""The real PyTorch loader, with one mistake for each recipe."""

import threading
from dataclasses import replace

import torch

from loaderbench.loaders import pytorch


class _Changing(pytorch.Loader):
    def epoch(self, index):
        return (batch._replace(samples=self.change(batch)) for batch in super().epoch(index))


class CachingLoader(_Changing):
    def change(self, batch):
        kept = vars(self).setdefault("kept", {})
        return torch.stack(list(map(kept.setdefault, batch.ids.tolist(), batch.samples)))


class _Deferred(torch.Tensor):
    pass


class DeferringLoader(_Changing):
    def change(self, batch):
        return batch.samples.as_subclass(_Deferred)


class BlankingLoader(_Changing):
    def change(self, batch):
        return batch.samples * (batch.ids % 25 > 0).view(-1, 1, 1, 1)


class SwappingLoader(_Changing):
    def change(self, batch):
        return torch.where(
            (batch.ids % 25 > 0).view(-1, 1, 1, 1), batch.samples, 255 - batch.samples
        )


class ReusingLoader(_Changing):
    def change(self, batch):
        buffer = vars(self).setdefault("buffer", torch.empty_like(batch.samples))
        return buffer[: len(batch.ids)].copy_(batch.samples)


class RacingLoader(_Changing):
    def change(self, batch):
        threading.Timer(0.015, batch.samples.zero_).start()
        return batch.samples


class SplittingLoader(pytorch.Loader):
    def __init__(self, location, spec):
        super().__init__(location, replace(spec, batch_size=spec.batch_size - 1))


class ReseedingLoader(pytorch.Loader):
    def __init__(self, location, spec):
        super().__init__(location, spec)
        self._loader.worker_init_fn = torch.manual_seed


class StoredLoader(pytorch.Loader):
    def __init__(self, location, spec):
        super().__init__(location, spec)
        self._boxes = pytorch.LocalFiles(
            location,
            replace(spec, transform="decode"),
            pytorch.Pipeline(replace(spec, transform="decode")),
        )

    def epoch(self, index):
        for batch in super().epoch(index):
            yield batch._replace(targets=[self._boxes[each][2] for each in batch.ids.tolist()])


class MirroringLoader(_Changing):
    def change(self, batch):
        return (
            [each.flip(2) for each in batch.samples]
            if isinstance(batch.samples, list)
            else batch.samples.flip(3)
        )
