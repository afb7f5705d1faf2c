"""The user's loader: building it, finding a DataLoader in it, and making variants of that."""

import copy
import os
import random
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from loaderbench.diagnosis.examination import CALLS
from loaderbench.diagnosis.inspection.epoch_hooks import epoch_setters
from loaderbench_runtime.users_code import function_at

_AGAIN_S = 0.5  # Python ignores an interruption that comes within a __del__


class OutOfTime(BaseException):
    """Ends a probe. It is no Exception, so that the user's code does not swallow it."""


@contextmanager
def until(moment: float) -> Iterator[None]:
    """Raises OutOfTime at this moment, even during a wait for a batch."""

    def interrupt(*_arguments: object) -> None:
        # torch would wait 5 s for each worker that is stuck, before it ends them.
        if helpers := sys.modules.get("torch.utils.data._utils"):
            vars(helpers)["MP_STATUS_CHECK_INTERVAL"] = _AGAIN_S
        raise OutOfTime

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, max(0.001, moment - time.monotonic()), _AGAIN_S)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)


def seed_all(seed: int = 0) -> None:
    """Seeds the global generators, so that like processes give the same samples."""
    random.seed(seed)
    if numpy := sys.modules.get("numpy"):
        numpy.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


def import_function(address: str) -> Any:
    for library in filter(find_spec, ("numpy", "torch")):  # so that they are seeded from the start
        with suppress(Exception):
            import_module(library)
    sys.path.insert(0, os.getcwd())
    sys.argv = [address.rpartition(":")[0]]
    seed_all()
    return function_at(address)


def build(function: Any, folder: Path, seed: int = 0) -> Any:
    """Calls the user's function, and counts that in a file which all processes share."""
    with (folder / CALLS).open("a") as calls:
        calls.write(".")
    seed_all(seed)
    loader = function()
    are_several = isinstance(loader, list) and any(map(is_data_loader, loader[:1]))
    if (
        are_several
        or isinstance(loader, tuple | dict | str)
        or not any(hasattr(loader, name) for name in ("__iter__", "__getitem__"))
    ):
        raise TypeError(
            f"{function.__name__}() must return one loader, and gave a {type(loader).__name__}"
        )
    return loader


def join_group(rank: int, ranks: int, folder: Path) -> None:
    """Sets a rank up as torchrun and init_process_group would, but on loopback and the CPU."""
    from torch import distributed

    os.environ.update(RANK=str(rank), LOCAL_RANK=str(rank), GLOO_SOCKET_IFNAME="lo")
    os.environ.update(WORLD_SIZE=str(ranks), LOCAL_WORLD_SIZE=str(ranks))
    store = distributed.FileStore(str(folder / f"group-of-{ranks}"), ranks)
    distributed.init_process_group("gloo", store=store, rank=rank, world_size=ranks)
    distributed.init_process_group = lambda *_arguments, **_options: None


def _torch_data() -> Any:
    return sys.modules.get("torch.utils.data")


def is_data_loader(loader: Any) -> bool:
    return bool(_torch_data()) and isinstance(loader, _torch_data().DataLoader)


def inner_of(loader: Any) -> Any:
    """The DataLoader that a loader is, or that it wraps as Accelerate's and timm's wrappers do."""
    if "dataset" in (held := getattr(loader, "__dict__", {})) and is_data_loader(loader):
        return loader
    inner = [each for each in held.values() if is_data_loader(each)]
    return inner_of(inner[0]) if len(inner) == 1 else None


def without_kept_iterator(data_loader: Any) -> Any:
    """The same as a plain DataLoader, for one that repeats its sampler to keep its workers."""
    kind = _torch_data().dataloader._BaseDataLoaderIter
    if not any(isinstance(v, kind) for name, v in vars(data_loader).items() if name != "_iterator"):
        return data_loader
    name = "sampler" if data_loader.batch_sampler is None else "batch_sampler"
    sampler = getattr(data_loader, name)
    sampler = (
        getattr(sampler, "sampler", sampler) if "Repeat" in type(sampler).__name__ else sampler
    )
    return plain_variant(data_loader, persistent_workers=True, **{name: sampler})


def is_stream(data_loader: Any) -> bool:
    return isinstance(data_loader.dataset, _torch_data().IterableDataset)


def has_sampler(data_loader: Any) -> bool:
    """Whether its sampler decides its batches. A subclass may do anything with that."""
    return type(data_loader).__iter__.__module__.startswith("torch.") and not is_stream(data_loader)


def tell_epoch(loader: Any, number: int) -> None:
    """Calls each set_epoch that a training loop might."""
    holders = [loader]
    if (inner := inner_of(loader)) is not None:
        holders += [inner.sampler, inner.batch_sampler, getattr(inner.batch_sampler, "sampler", 0)]
        for set_epoch in epoch_setters(inner):
            set_epoch(number)
    for holder in holders:
        if hasattr(type(holder), "set_epoch"):
            holder.set_epoch(number)


def length_of(sized: Any) -> int | None:
    with suppress(TypeError, NotImplementedError):
        return len(sized)
    return None


def index_sampler(data_loader: Any) -> Any:
    return data_loader.sampler if data_loader.batch_sampler is None else data_loader.batch_sampler


def variant(data_loader: Any, **changes: Any) -> Any:
    """Copies a DataLoader with other arguments, without calling a subclass's __init__ again."""
    other = copy.copy(data_loader)
    vars(other).update(changes, _iterator=None)
    if other.num_workers:
        vars(other)["prefetch_factor"] = other.prefetch_factor or 2
    else:
        vars(other).update(persistent_workers=False, timeout=0)
    return other


def plain_variant(data_loader: Any, **changes: Any) -> Any:
    """A variant without its subclass, whose own steps would not expect fingerprints as batches."""
    plain = object.__new__(_torch_data().DataLoader)
    vars(plain).update(vars(data_loader))
    return variant(plain, **changes)
