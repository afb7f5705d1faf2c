"""`faster` itself."""

import math
import os
import sys
from functools import partial
from numbers import Real
from typing import Any, TypeVar

from torch.utils.data import IterableDataset, IterDataPipe, MapDataPipe

Given = TypeVar("Given")


def faster(given: Given, cache_gb: float = 0) -> Given:
    """Gives a DataLoader or a Dataset that makes the same samples in less time.

    `cache_gb` keeps up to so many gigabytes of decoded images, for all workers together.
    What was given stays as it was. If nothing can be gained, it is returned itself.
    """
    if not isinstance(cache_gb, Real) or not 0 <= cache_gb < math.inf:
        raise ValueError(f"cache_gb must be a number of gigabytes from 0 up, not {cache_gb!r}.")
    if sys.platform != "linux":
        _say("faster: changed nothing, since it needs Linux.")
        return given
    if cache_gb * 1e9 > (memory := os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")):
        raise ValueError(f"cache_gb is {cache_gb:g}, but this machine has {memory / 1e9:.0f} GB.")
    return _sped_up(given, cache_gb)


def _sped_up(given: Any, cache_gb: float) -> Any:
    # These need Linux, which is now known.
    from loaderbench_runtime.images.shortcuts import table
    from loaderbench_runtime.images.shortcuts.check import NOTHING_TO_GAIN, check
    from loaderbench_runtime.images.shortcuts.loading import CACHE
    from loaderbench_runtime.images.shortcuts.patching import Shortcuts
    from loaderbench_runtime.speedup import read_ahead
    from loaderbench_runtime.speedup.cache import Cache
    from loaderbench_runtime.speedup.loaders import loader_in, with_dataset
    from loaderbench_runtime.speedup.sampling import samples_of
    from loaderbench_runtime.speedup.stand_ins import original_of, stand_in_for
    from loaderbench_runtime.speedup.summary import summary

    loader = loader_in(given)
    held = given if loader is None else loader.dataset
    dataset, is_stream = original_of(held), isinstance(held, IterableDataset)
    if not is_stream and not hasattr(dataset, "__getitem__"):
        raise TypeError(f"faster takes a DataLoader or a Dataset, not a {type(given).__name__}.")
    if isinstance(dataset, IterDataPipe | MapDataPipe):
        _say("faster: changed nothing, since a DataLoader must see a datapipe's own graph.")
        return given
    order = [CACHE] * bool(cache_gb) + table.NAMES + [read_ahead.READING] * (not is_stream)
    cache = Cache(int(cache_gb * 1e9)) if cache_gb else None
    offered = Shortcuts(order, table.PATCHES + read_ahead.PATCHES, cache, read_ahead.ReadAhead())
    verdict = check(offered, order, partial(samples_of, dataset, loader))
    if verdict.shortcuts.names == {read_ahead.READING} and not verdict.shortcuts.reader.is_slow:
        verdict.shortcuts, verdict.obstacle = offered.only([]), NOTHING_TO_GAIN
    if read_ahead.READING not in verdict.shortcuts.names:
        verdict.shortcuts.reader = None
    _say(summary(verdict, order, cache_gb))
    if not verdict.shortcuts.names:
        return given
    stand_in = stand_in_for(dataset, verdict.shortcuts)
    return stand_in if loader is None else with_dataset(given, held, stand_in)


def _say(text: str) -> None:
    if os.environ.get("RANK", "0") == "0":
        print(text, file=sys.stderr)
