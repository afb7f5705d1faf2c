"""The timed window. It only takes notes: every check waits until the last epoch is over."""

import random
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from loaderbench.loaders.contract import Batch
from loaderbench.process.channel import Verdict
from loaderbench.records import Status

PROGRESS_INTERVAL_S = 0.25


class EpochSource(Protocol):
    def epoch(self, index: int) -> Iterable[Batch]: ...


class Listener(Protocol):
    def progress(self) -> None: ...
    def mark(self, wait: bool) -> None: ...


@dataclass
class EpochNotes:
    elapsed_s: float = 0.0
    batch_waits_s: list[float] = field(default_factory=list)
    batch_sizes: list[int] = field(default_factory=list)
    ids: list[Any] = field(default_factory=list)
    targets: list[Any] = field(default_factory=list)
    # Per batch: its type, and the shape of its tensor or of each tensor in its list.
    layouts: list[tuple[str, Any]] = field(default_factory=list)


@dataclass
class Notes:
    setup_s: float = 0.0
    epochs: list[EpochNotes] = field(default_factory=list)
    kept_images: list[tuple[Any, Any]] = field(default_factory=list)  # id, pixels


def run_epochs(
    build: Callable[[], EpochSource],
    epochs: int,
    samples: int,
    images_to_keep: int,
    listener: Listener,
    clock: Callable[[], float] = time.perf_counter,
) -> Notes:
    """The clock starts before the loader is built and never pauses: loaders work ahead."""
    notes = Notes()
    watched = [_positions_to_keep(samples, images_to_keep) for _ in range(epochs)]
    listener.mark(wait=True)
    boundary = reported = clock()
    loader = build()
    notes.setup_s = clock() - boundary
    for index in range(epochs):
        epoch = EpochNotes()
        asked = clock()
        for batch in loader.epoch(index):
            arrived = clock()
            epoch.batch_waits_s.append(arrived - asked)
            _take_note(batch, epoch, watched[index], notes.kept_images)
            if arrived - reported > PROGRESS_INTERVAL_S:
                listener.progress()
                reported = arrived
            if len(epoch.ids) > 2 * samples:  # already wrong, and it may never end
                break
            asked = clock()
        ended = clock()
        epoch.elapsed_s, boundary = ended - boundary, ended
        notes.epochs.append(epoch)
        listener.mark(wait=index == epochs - 1)
    return notes


def _positions_to_keep(samples: int, count: int) -> list[int]:
    """Unknown to the loader, in falling order. The very last is always among them."""
    others = random.SystemRandom().sample(range(samples - 1), min(count, samples) - 1)
    return sorted([samples - 1, *others], reverse=True)


def _take_note(
    batch: Batch, epoch: EpochNotes, watched: list[int], kept: list[tuple[Any, Any]]
) -> None:
    """Copies what it needs at once, since some loaders write the next batch over this one."""
    try:
        ids, images, targets = batch
        ids, targets = _plain(ids), _plain(targets)
        layout = _layout(images)
        lengths = len(ids), len(images), len(targets)
    except (TypeError, ValueError, AttributeError) as error:
        raise Verdict(Status.INVALID, f"a batch is not (ids, images, targets): {error}") from error
    if len(set(lengths)) > 1 or not ids:
        raise Verdict(
            Status.INVALID, "a batch has {} ids, {} images and {} targets".format(*lengths)
        )
    first = len(epoch.ids)
    while watched and watched[-1] < first + len(ids):
        place = watched.pop() - first
        image = images[place]
        kept.append(
            (ids[place], np.asarray(image.cpu() if hasattr(image, "cpu") else image).copy())
        )
    epoch.ids += ids
    epoch.targets += targets
    epoch.batch_sizes.append(len(ids))
    epoch.layouts.append(layout)


def _plain(values: Any) -> list[Any]:
    if hasattr(values, "tolist"):
        return list(values.tolist())
    return [value.tolist() if hasattr(value, "tolist") else value for value in values]


def _layout(images: Any) -> tuple[str, Any]:
    if isinstance(images, list | tuple):
        types = ", ".join(sorted({str(image.dtype) for image in images}))
        return types, [tuple(image.shape) for image in images]
    return str(images.dtype), tuple(images.shape[1:])
