"""The timed window. It only takes notes: every check waits until the last epoch is over."""

import random
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Protocol

import numpy as np

from loaderbench.consumers.contract import Consumer, Steps
from loaderbench.loaders.contract import Batch
from loaderbench.process.channel import Verdict
from loaderbench.records import Status
from loaderbench.trial.team import Team

PROGRESS_INTERVAL_S = 0.25
STEPS_ALONE = 3


class EpochSource(Protocol):
    def epoch(self, index: int) -> Iterable[Batch]: ...


class Listener(Protocol):
    def progress(self) -> None: ...
    def mark(self, wait: bool) -> None: ...


@dataclass(frozen=True)
class Schedule:
    epochs: int
    samples: int  # in the stored dataset
    share: int  # about how many of them reach this rank in an epoch
    images_to_keep: int
    max_batches: int | None = None
    share_is_exact: bool = True


@dataclass
class EpochNotes:
    elapsed_s: float = 0.0
    batch_waits_s: list[float] = field(default_factory=list)
    batch_sizes: list[int] = field(default_factory=list)
    ids: list[Any] = field(default_factory=list)
    targets: list[Any] = field(default_factory=list)
    # Per batch: its type, and the shape of its tensor or of each tensor in its list.
    layouts: list[tuple[str, Any]] = field(default_factory=list)
    steps: Steps | None = None  # with starts counted from the epoch's


@dataclass
class Notes:
    setup_s: float = 0.0
    epochs: list[EpochNotes] = field(default_factory=list)
    kept_images: list[tuple[Any, Any]] = field(default_factory=list)  # id, pixels
    consumer_alone_per_s: float | None = None


@dataclass
class Stopwatch:
    schedule: Schedule
    listener: Listener
    consumer: Consumer | None = None
    team: Team = field(default_factory=Team)
    clock: Callable[[], float] = time.perf_counter
    _first_batch: Batch | None = field(default=None, init=False)

    def run(self, build: Callable[[], EpochSource]) -> Notes:
        """The clock starts before the loader is built and never pauses: loaders work ahead."""
        notes = Notes()
        watched = [_positions_to_keep(self.schedule) for _ in range(self.schedule.epochs)]
        self.team.meet()
        self.listener.mark(wait=True)
        self.team.meet()
        boundary = self.clock()
        loader = build()
        notes.setup_s = self.clock() - boundary
        for index, positions in enumerate(watched):
            epoch = EpochNotes()
            batches = self._noted(loader, index, epoch, positions, notes.kept_images)
            if steps := self._consume(batches):
                steps.starts_s = [start - boundary for start in steps.starts_s]
            self.team.meet()
            ended = self.clock()
            epoch.steps, epoch.elapsed_s, boundary = steps, ended - boundary, ended
            notes.epochs.append(epoch)
            self.listener.mark(wait=index == len(watched) - 1)
        self.team.meet()  # no rank may leave before its memory is counted
        if self.consumer:
            notes.consumer_alone_per_s = self._rate_alone(self.consumer, self._first_batch)
        return notes

    def _rate_alone(self, consumer: Consumer, batch: Batch | None) -> float:
        """Of this rank, on one batch over and over, now that the loader is idle."""
        size = len(batch.ids) if batch else 0
        for _step in range(STEPS_ALONE):
            self.listener.progress()
            consumer.step(batch, self.team.largest(size))
        busy_s = sum(consumer.finish().lengths_s)
        return STEPS_ALONE * size / busy_s if size else 0

    def _noted(
        self,
        loader: EpochSource,
        index: int,
        epoch: EpochNotes,
        watched: list[int],
        kept: list[tuple[Any, Any]],
    ) -> Iterator[Batch]:
        asked = reported = self.clock()
        self.listener.progress()
        for batch in islice(loader.epoch(index), self.schedule.max_batches):
            arrived = self.clock()
            epoch.batch_waits_s.append(arrived - asked)
            _take_note(batch, epoch, watched, kept)
            if arrived - reported > PROGRESS_INTERVAL_S:
                self.listener.progress()
                reported = arrived
            yield Batch(*batch)
            if len(epoch.ids) > 2 * self.schedule.samples:  # already wrong, and it may never end
                break
            asked = self.clock()

    def _consume(self, batches: Iterator[Batch]) -> Steps | None:
        if self.consumer is None:
            for _batch in batches:
                pass
            return None
        # Ranks step together until the last runs out, so unequal counts cannot hang them.
        while True:
            batch = next(batches, None)
            if not (largest := self.team.largest(len(batch.ids) if batch else 0)):
                return self.consumer.finish()
            self.consumer.step(batch, largest)
            self._first_batch = self._first_batch or batch


def _positions_to_keep(schedule: Schedule) -> list[int]:
    """Unknown to the loader, in falling order. One that must come is always among them."""
    count, share = min(schedule.images_to_keep, schedule.share), schedule.share
    certain = share - 1 if schedule.share_is_exact else 0
    drawn = [each for each in random.SystemRandom().sample(range(share), count) if each != certain]
    return sorted([certain, *drawn[: count - 1]], reverse=True)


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
