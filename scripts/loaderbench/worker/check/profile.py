"""Where a DataLoader's worker spends its time. All patches are made in that worker alone."""

import builtins
import io
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import Any

from loaderbench.worker.check.subject import plain_variant
from loaderbench.worker.inspection.batches import counter_for
from loaderbench.worker.inspection.parts import reachable

READING, DECODING, COLLATION = "reading files", "decoding", "collation"
REST, WAITING = "the rest of your dataset's code", "waiting, as for the network"
_DECODERS = {
    "PIL.Image": ["open"],
    "PIL.ImageFile": ["ImageFile.load"],
    "cv2": ["imread", "imdecode"],
    "torchvision.io": ["read_image", "decode_image", "decode_jpeg", "decode_png"],
}
_SINGLE_TRANSFORMS = ("transform", "target_transform", "transforms", "augment", "augmentation")


class _Clock:
    """Books time to the innermost part, so a decode that a transform sets off counts as
    decoding.
    """

    def __init__(self) -> None:
        self.spent: Any = Counter()
        self._parts, self._since = [REST], (time.perf_counter(), time.process_time())

    def book(self) -> None:
        now = time.perf_counter(), time.process_time()
        wall_s, cpu_s = now[0] - self._since[0], now[1] - self._since[1]
        waited_s = max(0, wall_s - cpu_s) if self._parts[-1] == REST else 0
        self.spent[self._parts[-1]] += wall_s - waited_s
        self.spent[WAITING] += waited_s
        self._since = now

    def timed(self, part: str, function: Any) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            if threading.current_thread() is not threading.main_thread():
                return function(*arguments, **options)
            self.book()
            self._parts.append(part)
            try:
                return function(*arguments, **options)
            finally:
                self.book()
                self._parts.pop()

        return call


class _Transform:
    def __init__(self, transform: Any, clock: _Clock) -> None:
        name = getattr(transform, "__name__", type(transform).__name__)
        self._transform, self._call = transform, clock.timed(name, transform)

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        return self._call(*arguments, **options)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transform, name)


def _time_reading(clock: _Clock) -> None:
    class TimedFile(io.FileIO):
        readinto = clock.timed(READING, io.FileIO.readinto)
        readall = clock.timed(READING, io.FileIO.readall)

    plain = builtins.open

    def opened(file: Any, mode: str = "r", *others: Any, **options: Any) -> Any:
        if mode == "rb" and not others and not any(options.values()):
            return io.BufferedReader(TimedFile(file))
        return plain(file, mode, *others, **options)

    builtins.open = io.open = clock.timed(READING, opened)


def _time_decoding(clock: _Clock, dataset: Any) -> None:
    with suppress(ImportError):  # Pillow loads it only with the first image
        import PIL.ImageFile  # noqa: F401
    users = vars(sys.modules[type(dataset).__module__])
    for module, names in _DECODERS.items():
        for *holders, name in (each.split(".") for each in names):
            with suppress(KeyError, AttributeError):
                holder = reduce(getattr, holders, sys.modules[module])
                setattr(
                    holder, name, timed := clock.timed(DECODING, plain := getattr(holder, name))
                )
                users.update({key: timed for key, value in users.items() if value is plain})


def _time_transforms(clock: _Clock, dataset: Any) -> None:
    for name, value in list(reachable(dataset)):
        attributes = getattr(value, "__dict__", {})
        if isinstance(steps := attributes.get("transforms"), list) and all(map(callable, steps)):
            steps[:] = [_Transform(each, clock) for each in steps]
        elif name.rpartition(".")[2] in ("dataset", *map(str, range(64))):
            for key in _SINGLE_TRANSFORMS:
                if callable(attributes.get(key)):
                    attributes[key] = _Transform(attributes[key], clock)


class _Profiler:
    def __init__(self, loader: Any) -> None:
        self._init, self._collate = loader.worker_init_fn, loader.collate_fn
        self._is_batched = loader.batch_sampler is not None

    def start_worker(self, worker: int) -> None:
        from torch.utils.data import get_worker_info

        if self._init:
            self._init(worker)
        self._clock, dataset = _Clock(), get_worker_info().dataset
        _time_reading(self._clock)
        _time_decoding(self._clock, dataset)
        _time_transforms(self._clock, dataset)

    def __call__(self, samples: Any) -> tuple[int, dict[str, float]]:
        batch = self._clock.timed(COLLATION, self._collate)(samples)
        spent, self._clock.spent = self._clock.spent, Counter()
        return len(samples) if self._is_batched else counter_for(batch, None)(batch), dict(spent)


def seconds_a_sample(loader: Any, seconds: float) -> dict[str, float]:
    """The seconds per sample in each part of the work, largest first, down to a hundredth."""
    profiler, reports = _Profiler(loader), []
    changes = {"collate_fn": profiler, "worker_init_fn": profiler.start_worker, "pin_memory": False}
    ends = time.monotonic() + seconds
    for report in plain_variant(loader, num_workers=1, prefetch_factor=8, **changes):
        reports.append(report)
        if time.monotonic() > ends and len(reports) > 1:
            break
    counted: Any = reports[1:] or reports  # the first has the imports and other start-up
    total: Any = sum((Counter(spent) for _count, spent in counted), Counter())
    samples, least = sum(count for count, _spent in counted), sum(total.values()) / 100
    return {name: spent / samples for name, spent in total.most_common() if spent >= least}
