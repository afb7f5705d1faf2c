"""`faster` itself, which joins the general speed-ups and the shortcuts of each library."""

import errno
import math
import os
import sys
import weakref
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

from torch.utils.data import IterableDataset, IterDataPipe, MapDataPipe

from loaderbench_runtime.speedup.loaders import CannotTakeEffectError, with_datasets
from loaderbench_runtime.speedup.scope import PIXELS

Given = TypeVar("Given")


def faster(
    given: Given,
    cache_gb: float = 0,
    *,
    cache_dir: str | os.PathLike[str] | None = None,
    pixels: str = "rounded",
) -> Given:
    """Gives a loader or a Dataset that makes the same samples in less time.

    `pixels` says how far a call's result may be from the library's, if it came from a JPEG: not at
    all ("exact"), by 2 levels of 255 ("rounded"), or by an approximation ("close").
    `cache_gb` keeps up to so many gigabytes of what libraries compute alike in every epoch, for
    all workers and ranks of a machine. They lie in memory, or else below `cache_dir`.

    What was given stays as it was. A DataLoader, or a wrapper around some, comes back as a copy of
    the same class, whose workers are never made persistent. A Dataset comes back as a stand-in
    that passes `isinstance` and shares its attributes. A loader whose workers have started, or a
    datapipe, is returned itself with a message. It needs Linux and Python 3.10.
    """
    if pixels not in PIXELS:
        raise ValueError(f'pixels must be "rounded", "exact" or "close", not {pixels!r}.')
    if not isinstance(cache_gb, Real) or not 0 <= cache_gb < math.inf:
        raise ValueError(f"cache_gb must be a number of gigabytes from 0 up, not {cache_gb!r}.")
    if cache_dir is not None and not cache_gb:
        raise ValueError("cache_dir needs cache_gb, which says how much may be written there.")
    kind = type(given)
    if issubclass(kind, str | bytes) or not (_is_dataset(given) or hasattr(kind, "__iter__")):
        raise TypeError(f"faster takes a loader or a Dataset, not a {kind.__name__}.")
    if sys.platform != "linux":
        print("faster: changed nothing, since it needs Linux.", file=sys.stderr)
        return given
    return _sped_up(given, _store(cache_gb, cache_dir) if cache_gb else None, pixels)


def _store(cache_gb: float, cache_dir: Any) -> Any:
    from loaderbench_runtime.speedup.cache.store import store_of  # these need Linux too
    from loaderbench_runtime.speedup.messages import say

    memory_gb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 1e9
    if cache_dir is None and cache_gb > memory_gb:
        raise ValueError(
            f"cache_gb is {cache_gb:g}, but this machine has {memory_gb:.0f} GB. "
            "cache_dir=PATH keeps the cache on a disk."
        )
    folder = None if cache_dir is None else Path(cache_dir).expanduser().resolve()
    try:
        return store_of(int(cache_gb * 1e9), folder)
    except OSError as error:
        if folder and error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise ValueError(f"cache_dir cannot be used: {error}.") from None
        say(f"goes on without a cache, since it could not be made ({error.strerror}).")
        return None


def _sped_up(given: Any, store: Any, pixels: str) -> Any:
    # These need Linux, which is now known.
    from loaderbench_runtime.speedup.libraries import all_patches
    from loaderbench_runtime.speedup.messages import SUMMARY, say
    from loaderbench_runtime.speedup.read_ahead import PATCHES as READING_AHEAD
    from loaderbench_runtime.speedup.shortcuts import Shortcuts
    from loaderbench_runtime.speedup.stand_ins import shortcuts_of, stand_in_for

    patches = [*all_patches(), *READING_AHEAD]
    shortcuts = Shortcuts(patches, pixels, store)

    def sped_up(dataset: Any) -> Any:
        if isinstance(dataset, IterDataPipe | MapDataPipe):
            raise CannotTakeEffectError("a DataLoader must see a datapipe's own graph")
        if earlier := shortcuts_of(dataset):
            earlier.messages.claim(SUMMARY)
            dataset = dataset._faster_original
        return stand_in_for(dataset, shortcuts)

    try:
        result = given if shortcuts_of(given) else with_datasets(given, sped_up)
        if result is given and not _is_dataset(given):
            raise CannotTakeEffectError(
                f"it found no DataLoader in this {type(given).__name__}. Give it the loader inside"
            )
        result = sped_up(given) if result is given else result
    except CannotTakeEffectError as obstacle:
        say(f"changed nothing, since {obstacle}.")
        return given
    weakref.finalize(shortcuts, shortcuts.messages.say_last_word, os.getpid(), shortcuts.hit_rate)
    return result


def _is_dataset(given: Any) -> bool:
    return isinstance(given, IterableDataset) or hasattr(type(given), "__getitem__")
