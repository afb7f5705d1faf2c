"""What the cases share: pipelines, and comparisons that do not use the product's own."""

import os
import random
import tempfile

import numpy as np
import torch
from PIL import Image
from torchvision import transforms

from loaderbench_runtime import faster

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
LEVELS = 255 * min(DEVIATION)  # in a unit of the normalised floats
ROUNDED = 2.001  # with room for the floats' own rounding


def floats():
    return [transforms.ToTensor(), transforms.Normalize(MEAN, DEVIATION)]


def tutorial(*others):
    crop = [transforms.RandomResizedCrop(128), transforms.RandomHorizontalFlip()]
    return transforms.Compose([*crop, *others, *floats()])


def said_by(work):
    """Its result, and all that it and its workers wrote to standard error."""
    with tempfile.TemporaryFile("w+") as said:
        usual = os.dup(2)
        os.dup2(said.fileno(), 2)
        try:
            result = work()
        finally:
            os.dup2(usual, 2)
        said.seek(0)
        return result, said.read()


def compared(loader, **options):
    """The levels by which an epoch differs under `faster`, and what that said."""
    got, said = said_by(lambda: epoch(faster(loader, **options)))
    return levels_apart(epoch(loader), got), said


def seed(number):
    random.seed(number)
    np.random.seed(number)
    torch.manual_seed(number)


def states():
    return random.getstate(), np.random.get_state()[1].tolist(), torch.get_rng_state().tolist()


def epoch(loader, number=0):
    seed(number)
    return list(loader)


def levels_apart(wanted, got, unit=LEVELS):
    """The largest difference at any pixel of a float or uint8 tensor. All else must be equal."""
    assert type(got) is type(wanted), (type(got), type(wanted))
    if isinstance(wanted, dict):
        assert list(got) == list(wanted)
        return levels_apart(list(wanted.values()), list(got.values()), unit)
    if isinstance(wanted, list | tuple):
        return max([0, *(levels_apart(a, b, unit) for a, b in zip(wanted, got, strict=True))])
    if isinstance(wanted, Image.Image):
        assert (got.mode, got.info) == (wanted.mode, wanted.info)
        return levels_apart(np.array(wanted), np.array(got))
    if isinstance(wanted, np.ndarray):
        return levels_apart(torch.from_numpy(wanted), torch.from_numpy(got), unit)
    if not torch.is_tensor(wanted):
        assert got == wanted
        return 0
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    if wanted.ndim < 3 or not (wanted.is_floating_point() or wanted.dtype == torch.uint8):
        assert torch.equal(got, wanted)
        return 0
    return (got.float() - wanted.float()).abs().max().item() * (
        unit if got.is_floating_point() else 1
    )


def held_against(dataset, fast, unit=LEVELS):
    """The levels by which each sample differs. The same random numbers must have been drawn."""
    found = []
    for number in range(len(dataset)):
        seed(number)
        wanted, after = dataset[number], states()
        seed(number)
        found.append(levels_apart(wanted, fast[number], unit))
        assert states() == after
    return found


class Each:
    """A dataset whose keys go straight to a function."""

    def __init__(self, make):
        self.make = make

    def __getitem__(self, key):
        return self.make(key)


def hits_in(fast, key):
    """The hits and the calls that the cache counted for a sample, and the sample."""
    counts = fast._faster_shortcuts.hit_rate
    counts.share(begins_epoch=True)
    sample = fast[key]
    return *counts.share()[1:], sample


def parts_of(value):
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, list | tuple):
        return list(value)
    is_plain = isinstance(value, str | Image.Image) or not hasattr(value, "__dict__")
    return [] if is_plain else list(vars(value).items())


def assert_same(wanted, got):
    """To the bit, in type and in layout."""
    assert type(got) is type(wanted), (type(got), type(wanted))
    if isinstance(wanted, Image.Image):
        assert levels_apart(wanted, got) == 0
    elif isinstance(wanted, np.ndarray | torch.Tensor):
        a, b = (e if isinstance(e, np.ndarray) else e.numpy() for e in (wanted, got))
        facts = [(e.dtype, e.shape, e.strides, e.flags.writeable) for e in (a, b)]
        assert facts[0] == facts[1], facts
        assert a.tobytes() == b.tobytes()
    elif not parts_of(wanted):
        assert repr(got) == repr(wanted), (got, wanted)  # which holds for NaN too
    for one, other in zip(parts_of(wanted), parts_of(got), strict=True):
        assert_same(one, other)


def spoil(value):
    if torch.is_tensor(value) or (isinstance(value, np.ndarray) and value.flags.writeable):
        value[...] = 7
    elif isinstance(value, Image.Image):
        value.paste(7, (0, 0, *value.size))
    for part in parts_of(value):
        spoil(part)
