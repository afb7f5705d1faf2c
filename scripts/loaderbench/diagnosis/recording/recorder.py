"""Times a job's loaders in its own process, and writes each epoch and batch into the journal."""

import os
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any
from weakref import WeakKeyDictionary, WeakSet, ref

from torch.utils.data import get_worker_info

from loaderbench.diagnosis.events import (
    LONGEST_PEEK,
    OUR_ERROR,
    BatchNotes,
    Crash,
    Delivery,
    Site,
    Start,
    Trouble,
    is_audited,
)
from loaderbench.diagnosis.inspection.batches import samples_in, walk
from loaderbench.diagnosis.inspection.datasets import dataset_facts
from loaderbench.diagnosis.inspection.epoch_hooks import epoch_values
from loaderbench.diagnosis.inspection.open_files import (
    Positions,
    file_positions,
    moved_file,
    open_decoder,
)
from loaderbench.diagnosis.inspection.replay import is_cycled
from loaderbench.diagnosis.inspection.samplers import known_length, sampling_of
from loaderbench.diagnosis.inspection.settings import Settings
from loaderbench.diagnosis.recording.epoch_audit import Depth
from loaderbench.diagnosis.recording.journal import job_name, journal
from loaderbench.diagnosis.recording.parallelism import may_share_batches, rank_and_ranks
from loaderbench.diagnosis.recording.sites import building_of, site_of
from loaderbench.diagnosis.recording.speedup import Speedup, speedup_for
from loaderbench.diagnosis.recording.steps import FIRST_STEPS, Steps
from loaderbench.diagnosis.recording.tap import Parcel, Tap
from loaderbench.diagnosis.recording.training_signs import TrainingSigns

MOST_LOADERS = 64

After = Callable[[Any], None] | None


@dataclass
class _Loader:
    """What is kept of the loaders from one site."""

    site: Site
    dataset_id: tuple[int, type] | None = None
    epochs: int = 0
    speedup: Speedup | None = None
    settings: Settings = field(default_factory=Settings)


@dataclass(eq=False)
class _Epoch:
    """Where an iterator is. It lies in the iterator's attributes, and goes with it."""

    loader: _Loader
    original: "ref[Any]"  # the DataLoader
    id: int = 0
    has_begun: bool = False
    length: int | None = None
    batches: int = 0
    steps: int = 0
    turnover_s: float = 0
    late_s: float = 0  # from a delivery to its return, when a worker that it woke may take our core
    positions: Positions = field(default_factory=dict)
    first_batch: "ref[Any] | None" = None


class Recorder:
    def __init__(self, cache_gb: float | None = None) -> None:
        """With a `cache_gb`, even of 0, it applies `faster`."""
        self._cache_gb, self._depth = cache_gb, Depth.WITHIN_ALLOWANCE
        self._signs, self._ids = TrainingSigns(lambda e: self.guarded(self._note_step, e)), count()
        self._lengths: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
        self._begin_process()
        os.register_at_fork(after_in_child=self._begin_process)  # a fork may be a rank
        self.is_off = self._has_crashed = False

    def _begin_process(self) -> None:
        self._journal, self._loaders = journal(), dict[Site, _Loader]()
        self._stopping_s = self._own_s = 0.0
        self._steps, self._open_epochs = Steps(self.guarded), WeakSet[_Epoch]()

    def guarded(self, hook: Callable[..., Any] | None, *arguments: Any) -> Any:
        """Calls a function of ours. An error of its own switches the recorder off."""
        if hook is None or self.is_off:
            return None
        try:
            return hook(*arguments)
        except Exception:
            self.give_up()
            return None

    def _note_step(self, optimizer: Any) -> None:
        if self._signs.steps <= FIRST_STEPS:
            self._signs.device.follow(optimizer)
        self._steps.note_step(lambda: bool(self._open_epochs))

    def _site_of(self, loader: Any) -> Site:
        return site_of(loader)

    def _record(self, event: Start | Delivery, _loader: Any) -> None:
        self._journal.add(event)

    def give_up(self, text: str = "") -> None:
        self.is_off = True
        with suppress(Exception):
            self._journal.request = None
            self._journal.add(Trouble(time.monotonic(), OUR_ERROR, text or traceback.format_exc()))
            self._journal.flush()

    @staticmethod
    def batch_in(iterator: Any, result: Any) -> Any:
        """Unwraps a batch, also once the watching has ended."""
        if type(result) is not Parcel:
            return result
        iterator._loaderbench_notes = result.notes
        return result.batch

    def note_error(self) -> None:
        """Ends the wait for a batch, whatever the job does next."""
        request, self._journal.request, error = self._journal.request, None, sys.exc_info()[1]
        if request and isinstance(error, Exception) and not self._has_crashed:
            self._has_crashed, message = True, str(error).strip().rpartition("\n")[2][:200]
            self._journal.add(Crash(request[0], message, open_decoder()))
            self._journal.flush()

    def note_length(self, loader: Any, length: int) -> None:
        self._lengths[loader] = length

    def note_iterator(self, iterator: Any, _result: None, loader: Any) -> None:
        """Runs within the iterator's __init__, before it starts any worker."""
        began, site = time.monotonic(), self._site_of(loader)
        if get_worker_info():  # within a dataset, it is part of that one's work
            return
        if site not in self._loaders and len(self._loaders) >= MOST_LOADERS:
            self._journal.add(Trouble(began, f"it has over {MOST_LOADERS} loaders"))
            return
        known = self._loaders.setdefault(site, _Loader(site))
        # Another iterator might look into its batches before they reach us.
        if type(iterator).__module__.startswith(("torch.", "torchdata.")):
            if self._cache_gb is not None and known.dataset_id != _id_of(loader.dataset):
                known.speedup = speedup_for(
                    loader, _prefetch(loader), known_length(loader), self._cache_gb
                )
            iterator._collate_fn = Tap(
                iterator._collate_fn,
                known.epochs,
                bool(loader.num_workers),
                known.speedup,
                self._depth,
            )
        iterator._loaderbench_epoch = epoch = _Epoch(known, ref(loader))
        if known.epochs < 2 and loader.num_workers > 1:
            epoch.positions = file_positions()
        self._own_s = time.monotonic() - began

    def around_start(self, iterator: Any) -> After:
        began, self._own_s = time.monotonic(), 0

        def after(_result: None) -> None:
            if epoch := _epoch_of(iterator):
                epoch.turnover_s = time.monotonic() - began - self._own_s
                self._start(epoch, time.monotonic() - epoch.turnover_s)

        return after

    def around_stop(self, _iterator: Any) -> After:
        began = time.monotonic()

        def after(_result: None) -> None:
            self._stopping_s += time.monotonic() - began

        return after

    def around_next(self, iterator: Any) -> After:
        if not (epoch := _epoch_of(iterator)):
            return None
        mark = None
        if self._signs.is_training_thread():
            mark = self._signs.device.mark()
            if epoch.batches < FIRST_STEPS and epoch.loader.epochs < 2:
                self._steps.profile.note_request()
        began = time.monotonic()
        self._journal.request = epoch.id, began
        return lambda result: self._deliver(iterator, epoch, result, began, mark)

    def _start(self, epoch: _Epoch, moment: float) -> None:
        known, loader = epoch.loader, epoch.original()
        if loader is None:
            return
        dataset_id = _id_of(loader.dataset)
        is_new, known.dataset_id = known.dataset_id != dataset_id, dataset_id
        has_same_workers, epoch.has_begun = epoch.has_begun and loader.num_workers > 0, True
        epoch.id, epoch.batches, epoch.length = next(self._ids), 0, known_length(loader)
        sampling = sampling_of(loader)
        sampling.is_split_by_accelerate |= building_of(loader).is_dispatched
        self._record(
            Start(
                epoch.id,
                known.site,
                moment,
                *rank_and_ranks(),
                workers=loader.num_workers,
                is_persistent=loader.persistent_workers,
                prefetch=_prefetch(loader),
                sampling=sampling,
                has_same_workers=has_same_workers,
                dataset=dataset_facts(loader.dataset) if is_new else None,
                number=known.epochs,
                serial=building_of(loader).serial,
                epoch_values=epoch_values(loader.dataset) if is_audited(known.epochs) else {},
                may_share_batches=may_share_batches(),
                is_under_framework=building_of(loader).is_under_framework,
                changed=known.settings.changes(loader.dataset, is_audited(known.epochs), is_new),
                job=job_name(),
            ),
            loader,
        )

    def _deliver(self, iterator: Any, epoch: _Epoch, result: Any, began: float, mark: Any) -> None:
        now, signs, notes = time.monotonic(), self._signs, _notes_of(iterator, result)
        self._journal.request = None
        if notes and notes.trouble:
            self.give_up(notes.trouble)
            return
        signs.device.settle(mark, now - began)
        waited_s, turnover_s = now - began + epoch.late_s, epoch.turnover_s + self._stopping_s
        if not signs.is_training_thread():
            waited_s, turnover_s = signs.take_blocked_s(), 0
        if notes and epoch.batches == epoch.length:  # an iterator that goes on, as timm's may
            self._start(epoch, began)
        loader = epoch.original()
        delivery = Delivery(
            epoch.id,
            now,
            waited_s,
            turnover_s,
            has_stepped=bool(epoch.batches) and signs.steps != epoch.steps,
            is_evaluating=signs.is_evaluating(),
            length=epoch.length or (None if loader is None else self._lengths.get(loader)),
            notes=notes,
            device_s=signs.device.take(),
            in_step=self._steps.take_data_work(),
        )
        self._steps.note_batch(delivery, signs.is_training_thread())
        if not notes or epoch.batches + 1 == delivery.length:
            self._open_epochs.discard(epoch)
        elif not epoch.batches and not delivery.is_evaluating:
            self._open_epochs.add(epoch)
        epoch.turnover_s = self._stopping_s = 0
        epoch.steps, epoch.batches = signs.steps, epoch.batches + bool(notes)
        is_counted = (
            epoch.batches == LONGEST_PEEK + 1 if notes else 0 < epoch.batches <= LONGEST_PEEK
        )
        epoch.loader.epochs += is_counted
        if epoch.positions and epoch.batches > LONGEST_PEEK:
            delivery.shared_file, epoch.positions = moved_file(epoch.positions), {}
        if epoch.batches == 1 and notes and not epoch.loader.epochs:
            epoch.first_batch = _weak_reference(result)
        elif not notes and epoch.first_batch and epoch.first_batch() is not None:
            delivery.is_cycled, epoch.first_batch = is_cycled(iterator), None
        self._record(delivery, loader)
        if not notes or epoch.batches == delivery.length:
            self._journal.flush()
        epoch.late_s = time.monotonic() - now if notes else 0


def _epoch_of(iterator: Any) -> _Epoch | None:
    return vars(iterator).get("_loaderbench_epoch")


def _id_of(dataset: Any) -> tuple[int, type]:
    return id(dataset), type(dataset)


def _prefetch(loader: Any) -> int:
    return loader.num_workers * (loader.prefetch_factor or 0)


def _notes_of(iterator: Any, result: Any) -> BatchNotes | None:
    if isinstance(result, StopIteration):
        return None
    return vars(iterator).pop("_loaderbench_notes", None) or BatchNotes(0, 0, samples_in(result))


def _weak_reference(batch: Any) -> "ref[Any] | None":
    """To a batch's first array. If that outlives the epoch, somebody may keep the batches."""
    arrays = (each for _path, each in walk(batch) if hasattr(type(each), "reshape"))
    return next((ref(each) for each in arrays if type(each).__weakrefoffset__), None)
