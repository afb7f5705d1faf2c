"""The real PyTorch loader, with one mistake in a medium other than images for each recipe."""

import signal
from dataclasses import replace

from PIL import Image

from loaderbench.loaders import pytorch
from loaderbench_runtime.video import pyav, transforms


class NeighbouringLoader(pytorch.Loader):
    def __init__(self, location, spec):
        true_numbers = transforms.Clip.numbers

        def numbers(clip, start, count):
            first, second, *rest = true_numbers(clip, start, count)
            return [first, max(first, second - 1), *rest]

        transforms.Clip.numbers = numbers
        super().__init__(location, spec)


class HangingLoader(pytorch.Loader):
    def __init__(self, location, spec):
        pyav.PyAv.in_order = lambda _video: signal.pause()
        super().__init__(location, spec)


class MisratedLoader(pytorch.Loader):
    def __init__(self, location, spec):
        changes = {"rate": 15_000, "seconds": spec.steps[0].length / 15_000}
        super().__init__(
            location, replace(spec, own_transform=replace(spec.own_transform, changes=changes))
        )


class WrappingLoader(pytorch.Loader):
    def epoch(self, index):
        return (batch._replace(samples=batch.samples % 2**16) for batch in super().epoch(index))


class SlippingLoader(pytorch.Loader):
    def epoch(self, index):
        for batch in super().epoch(index):
            batch.samples[batch.ids == 3, 1] += 1
            yield batch


class UnflippedLoader(pytorch.Loader):
    def epoch(self, index):
        for batch in super().epoch(index):
            for sample, (width, *_place, is_flipped) in zip(*batch[1:], strict=True):
                if is_flipped:
                    sample[3, :, :width] = sample[3, :, :width].flip(1)
            yield batch


class BlendedLoader(pytorch.Loader):
    def __init__(self, location, spec):
        resize = Image.Image.resize
        Image.Image.resize = lambda image, size, _method: resize(image, size, Image.BILINEAR)
        super().__init__(location, spec)


class ShiftedLoader(pytorch.Loader):
    def epoch(self, index):
        for batch in super().epoch(index):
            batch.samples[:, 1] = batch.samples[:, 1].roll(-1, 1)
            yield batch


class MishearingLoader(pytorch.Loader):
    def epoch(self, index):
        for batch in super().epoch(index):
            words, lengths = zip(*batch.targets, strict=True)
            yield batch._replace(targets=list(zip(words[1:] + words[:1], lengths, strict=True)))
