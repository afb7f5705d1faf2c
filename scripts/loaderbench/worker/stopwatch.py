"""The timed window. It only takes notes: every check waits until the last epoch is over."""

import random
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Protocol

from loaderbench.model.consumers import Steps
from loaderbench.model.protocol import Verdict
from loaderbench.model.records import Status
from loaderbench.model.trials import EpochNotes, Notes, Schedule
from loaderbench.worker.channel import Channel
from loaderbench.worker.completion import Completion
from loaderbench.worker.consumers.batch_sizes import size_of
from loaderbench.worker.consumers.contract import Consumer
from loaderbench.worker.peers import Alone
from loaderbench.workloads.fingerprints import as_array, fingerprints_of
from loaderbench_runtime.batches import Batch

STEPS_ALONE = 3


class EpochSource(Protocol):
    def epoch(self, index: int) -> Iterable[Batch]: ...


@dataclass
class Stopwatch:
    schedule: Schedule
    channel: Channel
    consumer: Consumer | None = None
    peers: Alone = field(default_factory=Alone)
    clock: Callable[[], float] = time.perf_counter
    lengths: Sequence[int] = ()  # by id, if the consumer's batches are padded to their longest
    notes: Notes = field(default_factory=Notes, init=False)
    kept: list[Any] = field(default_factory=list, init=False)  # the samples of `notes.kept_ids`
    fingerprints: list[Any] = field(default_factory=list, init=False)  # by batch
    _completion: Completion = field(default_factory=Completion, init=False)
    _first_batch: Batch | None = field(default=None, init=False)
    _consumed: int = field(default=0, init=False)  # the sizes of all its batches

    def run(self, build: Callable[[], EpochSource]) -> Notes:
        """The clock starts before the loader is built and never pauses: loaders work ahead."""
        notes = self.notes
        watched = [_positions_to_keep(self.schedule) for _ in range(self.schedule.epochs)]
        self.peers.wait_for_all()
        self.channel.mark()
        self.peers.wait_for_all()
        boundary = self.clock()
        loader = build()
        notes.setup_s = self.clock() - boundary
        for index, positions in enumerate(watched):
            notes.epochs.append(epoch := EpochNotes())
            batches = self._noted(loader, index, epoch, positions)
            if steps := self._consume(batches):
                steps.starts_s = [start - boundary for start in steps.starts_s]
            self._completion.of_epoch()
            self.peers.wait_for_all()
            ended = self.clock()
            epoch.steps, epoch.elapsed_s, boundary = steps, ended - boundary, ended
            # The next epoch waits until the counters are read, and its time includes that wait.
            self.channel.mark()
            self.peers.wait_for_all()
        notes.batches_on_gpu = bool(self._completion.gpus)
        if self.consumer:
            notes.consumer_alone_per_s = self._rate_alone(self.consumer, self._first_batch)
        return notes

    def _rate_alone(self, consumer: Consumer, batch: Batch | None) -> float:
        """This rank's consumer's rate on one batch over and over, now that the loader is idle."""
        size = size_of(batch, self.lengths)
        for _step in range(STEPS_ALONE):
            self.channel.progress()
            consumer.step(batch, self.peers.largest(size))
        busy_s = sum(consumer.finish().lengths_s)
        samples = sum(len(epoch.ids) for epoch in self.notes.epochs)
        return STEPS_ALONE * size / busy_s * (samples / self._consumed) if size else 0

    def _noted(
        self, loader: EpochSource, index: int, epoch: EpochNotes, watched: list[int]
    ) -> Iterator[Batch]:
        asked = self.clock()
        self.channel.progress()
        for batch in islice(loader.epoch(index), self.schedule.max_batches):
            self._completion.of_batch(batch)
            epoch.batch_waits_s.append(self.clock() - asked)
            self._take_note(batch, epoch, watched)
            self.channel.batch(epoch.batch_waits_s[-1], epoch.batch_sizes[-1])
            yield Batch(*batch)
            if len(epoch.ids) > 2 * self.schedule.samples:  # already wrong, and it may never end
                break
            asked = self.clock()

    def _take_note(self, batch: Batch, epoch: EpochNotes, watched: list[int]) -> None:
        """Copies what it needs at once, since some loaders write the next batch over this one."""
        try:
            ids, samples, targets = batch
            ids, targets, layout = _plain(ids), _plain(targets), _layout(samples)
            if len({len(ids), len(samples), len(targets)}) > 1 or not ids:
                counts = f"{len(ids)} ids, {len(samples)} images and {len(targets)} targets"
                raise Verdict(Status.INVALID, f"a batch has {counts}")
            self.fingerprints.append(fingerprints_of(samples))
        except (TypeError, ValueError, AttributeError, IndexError, NotImplementedError) as error:
            raise Verdict(
                Status.INVALID, f"a batch is not (ids, images, targets): {error}"
            ) from error
        while watched and (place := watched[-1] - len(epoch.ids)) < len(ids):
            watched.pop()
            self.notes.kept_ids.append(ids[place])
            self.notes.kept_targets.append(targets[place])
            self.kept.append(as_array(samples[place]).copy())
        epoch.ids += ids
        epoch.targets += targets
        epoch.batch_sizes.append(len(ids))
        epoch.layouts.append(layout)

    def _consume(self, batches: Iterator[Batch]) -> Steps | None:
        if self.consumer is None:
            for _batch in batches:
                pass
            return None
        # Ranks step together until the last runs out, so unequal counts cannot hang them.
        while True:
            batch = next(batches, None)
            self._consumed += (size := size_of(batch, self.lengths))
            if not (largest := self.peers.largest(size)):
                return self.consumer.finish()
            self.consumer.step(batch, largest)
            self._first_batch = self._first_batch or batch


def _positions_to_keep(schedule: Schedule) -> list[int]:
    """Draws secret positions of samples to keep, in falling order. One is sure to be delivered."""
    count, share = min(schedule.samples_to_keep, schedule.share), schedule.share
    certain = share - 1 if schedule.share_is_exact else 0
    drawn = [each for each in random.SystemRandom().sample(range(share), count) if each != certain]
    return sorted([certain, *drawn[: count - 1]], reverse=True)


def _plain(values: Any) -> list[Any]:
    """Turns values into what JSON can hold. A wrong loader may deliver any objects."""
    values = values.tolist() if hasattr(values, "tolist") else values
    return [each if type(each) in (int, str) else _plain_value(each) for each in values]


def _plain_value(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return _plain(value)
    return value if isinstance(value, int | float | str) else _described(value)


def _described(value: Any) -> str:
    """Describes a value briefly.

    Printing a mapping's tensors would take longer than loading them.
    """
    return "a mapping" if isinstance(value, dict) else repr(value)


def _layout(samples: Any) -> tuple[str, list[Any]]:
    is_list = type(samples) in (list, tuple)
    for kind in {type(each) for each in samples} if is_list else [type(samples)]:
        # Any other class, even a tensor's subclass, could do its work when it is looked at.
        if kind.__module__.partition(".")[0] not in ("torch", "torchvision", "numpy"):
            raise Verdict(
                Status.INVALID,
                f"its samples are a {kind.__name__} and no tensor, so their work can be put off "
                "until they are looked at",
            )
    if is_list:
        types = ", ".join(sorted({str(each.dtype) for each in samples}))
        return types, [list(each.shape) for each in samples]
    return str(samples.dtype), list(samples.shape[1:])
