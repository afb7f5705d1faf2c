"""Reads the samples for the check as the user's loader would. It runs only in the check's forks."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import chain, cycle, islice
from types import SimpleNamespace
from typing import Any

from torch.utils.data import IterableDataset
from torch.utils.data._utils import worker

from loaderbench_runtime.images.shortcuts.check import MOST_SAMPLES
from loaderbench_runtime.images.shortcuts.loading import CACHE
from loaderbench_runtime.images.shortcuts.patching import Shortcuts
from loaderbench_runtime.speedup.read_ahead import READING

_STRIDE = 7  # so that a check which ends early has been all over the dataset too
_READ_ONE_BY_ONE = 4  # which shows how many files a sample takes, and how slow they are


def samples_of(dataset: Any, loader: Any, shortcuts: Shortcuts) -> Iterator[Any]:
    if loader is not None and loader.num_workers:
        worker._worker_info = SimpleNamespace(id=0, num_workers=1, seed=0, dataset=dataset)
        if loader.worker_init_fn:
            loader.worker_init_fn(0)
    # What no longer fits in the cache takes other shortcuts, so every third sample goes without.
    uncached = shortcuts.only(shortcuts.names - {CACHE})
    uncached.notes = shortcuts.notes
    turns = cycle([shortcuts, shortcuts, uncached])
    if isinstance(dataset, IterableDataset):
        with shortcuts:
            samples = iter(dataset)
        while not isinstance(sample := _attempt(next(turns), next, samples), StopIteration):
            yield sample
        return
    keys = _keys(dataset, loader)
    if shortcuts.cache:  # the second of three is then read from the cache
        keys[1::3] = keys[::3]
    reader = shortcuts.reader if READING in shortcuts.names else None
    fetch = partial(reader.learn_from, dataset) if reader else dataset.__getitem__
    for key in keys[:_READ_ONE_BY_ONE]:
        yield _attempt(next(turns), fetch, key)
    with ExitStack() as reading:
        if reader:
            with uncached:
                reading.enter_context(reader.ahead_of(dataset, keys[_READ_ONE_BY_ONE:]))
        for key in keys[_READ_ONE_BY_ONE:]:
            yield _attempt(next(turns), dataset.__getitem__, key)


def _attempt(shortcuts: Shortcuts, fetch: Callable[[Any], Any], argument: Any) -> Any:
    try:
        with shortcuts:
            return fetch(argument)
    except Exception as error:
        return error


def _keys(dataset: Any, loader: Any) -> list[Any]:
    """The sampler's first keys, or keys from all over the dataset if it only counts up."""
    if loader is not None:
        batches = loader.batch_sampler
        keys = list(
            islice(
                chain.from_iterable(batches) if batches is not None else loader.sampler,
                MOST_SAMPLES,
            )
        )
        if keys != list(range(len(keys))) or not hasattr(dataset, "__len__"):
            return list(islice(cycle(keys), MOST_SAMPLES))
    places = [n * _STRIDE % MOST_SAMPLES for n in range(MOST_SAMPLES)]
    return [len(dataset) * place // MOST_SAMPLES for place in places]
