"""Adds up a watched job's events, for each loader and rank, in memory that levels off."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from loaderbench.diagnosis.events import (
    BatchNotes,
    Crash,
    DatasetFacts,
    Delivery,
    Elsewhere,
    Event,
    Place,
    Request,
    Site,
    Start,
    Stuck,
    Swallowed,
    Trouble,
    is_audited,
)
from loaderbench.diagnosis.evidence.epochs import Epoch
from loaderbench.diagnosis.evidence.memory import MemoryGrowth
from loaderbench.diagnosis.evidence.steps import StepTimes
from loaderbench.diagnosis.evidence.stretches import Stretches
from loaderbench.diagnosis.evidence.timeline import IN_USE, STARTING, WAITING, Timeline

MOST_OPEN_EPOCHS, MOST_KEPT_EPOCHS, MOST_PLACES, MOST_LABELLED = 128, 12, 500, 400


@dataclass
class _Position:
    """An epoch that may still get batches."""

    tally: "LoaderTally"
    epoch: Epoch
    moment: float
    evaluation_s: float = 0  # the process's, at that moment


@dataclass
class _Process:
    positions: dict[int, _Position] = field(default_factory=dict)
    evaluation_s: float = 0
    has_stepped: bool = False
    training: Start | None = None


class LoaderTally:
    """One loader in one rank."""

    def __init__(self, start: Start, origin: float) -> None:
        self.start, self.dataset = start, DatasetFacts()
        self.began = self.ended = start.moment
        self.epochs = self.batches = self.samples = 0
        self.in_step_s = self.steady_wait_s = self.start_s = self.first_start_s = 0.0
        self.longest_wait_s = self.fetch_s = self.cpu_s = self.unanswered_s = 0.0
        self._device_wait_s = self._device_idle_s = 0.0
        self.queued_s = self.other_threads_s = 0.0
        self.steps, self.names, self.changed = StepTimes(), set[str](), set[str]()
        self.has_trained = self.has_evaluated = self.is_cycled = self.is_faster = False
        self.shared_file, self.pids = "", dict[int, int]()
        self.contents: Counter[str] = Counter()
        self.seconds_by_place: Counter[Place] = Counter()
        self.stale, self.empty_epochs = set[str](), 0
        self.labels, self._label_stride = list[list[int]](), 1  # of batches all through the job
        self.swallowed: dict[tuple[str, str], tuple[Swallowed, int]] = {}  # the first, and a count
        self.crash: Crash | None = None
        self.in_step: Counter[Place] = Counter()
        self.timeline, self.stretches = Timeline(origin), Stretches()
        self.kept: list[Epoch] = []
        self.memory = MemoryGrowth()  # of its workers, which the observer reads

    def begin(self, start: Start) -> Epoch:
        self.start, self.dataset = start, start.dataset or self.dataset
        epoch = Epoch(start, self.dataset)
        self.changed.update(start.changed[: max(0, MOST_PLACES - len(self.changed))])
        self.stale.update(
            self.changed.intersection(start.changed) if start.has_same_workers else ()
        )
        self.kept = [each for each in self.kept[:-2] if not each.is_peek] + self.kept[-2:]
        if is_audited(start.number) and len(self.kept) < MOST_KEPT_EPOCHS:
            self.kept.append(epoch)
        else:
            epoch.keys = None
        return epoch

    def add(self, delivery: Delivery, epoch: Epoch, since_s: float) -> float:
        """`since_s` is the time since the epoch's last delivery. Returns the time it books."""
        is_first, notes, self.unanswered_s = not epoch.batches, delivery.notes, 0
        waited_s = delivery.waited_s + delivery.turnover_s
        seen_s = waited_s if is_first else max(since_s, waited_s)
        is_steady = bool(notes) and not is_first
        if is_steady:
            self.steady_wait_s += waited_s
        else:
            self.start_s += waited_s
            self.first_start_s += waited_s if not epoch.start.number else 0
        if is_first:
            self.steps.begin_epoch()
        else:
            self.steps.add(seen_s - waited_s, waited_s, delivery.has_stepped)
            self.in_step_s += (in_step_s := sum(delivery.in_step.values()))
            self.timeline.add(WAITING, delivery.moment, in_step_s)
            _add_bounded(self.in_step, delivery.in_step)
        self.ended = delivery.moment
        self.longest_wait_s = max(self.longest_wait_s, waited_s)
        self.timeline.add(IN_USE, delivery.moment, seen_s)
        self.timeline.add(WAITING if is_steady else STARTING, delivery.moment, waited_s)
        if delivery.device_s:
            self._device_wait_s += delivery.device_s[0]
            self._device_idle_s += delivery.device_s[1]
        self.has_trained |= delivery.has_stepped
        self.has_evaluated |= delivery.is_evaluating
        self.is_cycled |= delivery.is_cycled
        self.shared_file = self.shared_file or delivery.shared_file
        self.empty_epochs += is_first and not notes and not epoch.start.sampling.skipped
        if notes:
            self.epochs += is_first
            self._add_batch(notes)
            self.stretches.add(notes, seen_s, epoch.start.prefetch, delivery.length)
        epoch.add(delivery)
        return seen_s

    def _add_batch(self, notes: BatchNotes) -> None:
        self.batches, self.samples = self.batches + 1, self.samples + notes.samples
        self.fetch_s, self.cpu_s = self.fetch_s + notes.fetch_s, self.cpu_s + notes.cpu_s
        self.queued_s += notes.queued_s
        self.names |= notes.names
        for each in notes.swallowed:
            first, count = self.swallowed.get((each.line, each.outcome), (each, 0))
            self.swallowed[each.line, each.outcome] = first, count + 1
        if notes.labels and self.batches % self._label_stride == 0:
            self.labels.append(notes.labels)
        if len(self.labels) > MOST_LABELLED:
            self.labels, self._label_stride = self.labels[::2], 2 * self._label_stride + 1
        self.other_threads_s += notes.other_threads_s
        self.is_faster |= notes.is_faster
        self.pids[notes.worker] = notes.pid
        _add_bounded(self.contents, notes.contents)
        _add_bounded(self.seconds_by_place, notes.seconds_by_place)

    @property
    def idle_ratio(self) -> float | None:
        """The part of the waiting in which the GPU had nothing to do, if there is a GPU."""
        return self._device_idle_s / self._device_wait_s if self._device_wait_s else None

    @property
    def step_s(self) -> float | None:
        """For a batch, without the training thread's own work on the data."""
        step_s = self.steps.batch_s(0 if self.idle_ratio is None else 1 - self.idle_ratio)
        return step_s and max(1e-6, step_s - self.in_step_s / self.batches)

    @property
    def elapsed_s(self) -> float:
        unbegun = self.start.site.is_loop  # whose first batch had its step before the first event
        return self.steady_wait_s + self.start_s + self.steps.busy_s(self.batches - unbegun)

    @property
    def wait_s(self) -> float:
        return min(self.elapsed_s, self.steady_wait_s + self.start_s + self.in_step_s)

    @property
    def lost_s(self) -> float:
        """The waiting that a longer job would pay again and again, and that no GPU work hides."""
        idle_ratio = 1 if self.idle_ratio is None else self.idle_ratio
        return (
            (self.steady_wait_s + self.in_step_s) * idle_ratio + self.start_s - self.first_start_s
        )

    @property
    def profile(self) -> Counter[Place]:
        """The seconds at each place, in workers and in the training thread."""
        looked_s = sum(self.seconds_by_place.values()) or 1
        scaled = {place: s * self.fetch_s / looked_s for place, s in self.seconds_by_place.items()}
        return Counter(scaled) + self.in_step


class JobTally:
    def __init__(self, origin: float, most_steps: int | None = None) -> None:
        self.origin, self._most_steps = origin, most_steps
        self._tallies: dict[tuple[Site, int], LoaderTally] = {}
        self._processes: dict[str, _Process] = {}
        self.troubles: list[Trouble] = []
        self.has_reached_limit = False
        self.stuck_at: Place | None = None

    def add(self, name: str, event: Event) -> None:
        process = self._processes.setdefault(name, _Process())
        if isinstance(event, Trouble):
            self.troubles = [*self.troubles, event][:8]
        elif isinstance(event, Stuck):
            self.stuck_at = event.place
        elif isinstance(event, Start):
            key = event.site, event.rank
            tally = self._tallies[key] = self._tallies.get(key) or LoaderTally(event, self.origin)
            process.positions[event.epoch] = _Position(
                tally, epoch := tally.begin(event), event.moment
            )
            epoch.follows = process.training
            if len(process.positions) > MOST_OPEN_EPOCHS:
                del process.positions[min(process.positions.items(), key=_moment)[0]]
        elif not isinstance(event, Elsewhere) and (position := process.positions.get(event.epoch)):
            if isinstance(event, Request):
                position.tally.unanswered_s = event.waited_s
            elif isinstance(event, Crash):
                position.tally.crash = event
            else:
                self._deliver(process, position, event)

    def _deliver(self, process: _Process, position: _Position, delivery: Delivery) -> None:
        tally, most = position.tally, self._most_steps
        trains = tally.has_trained or not delivery.is_evaluating
        if trains and most is not None and tally.batches >= most and delivery.notes:
            self.has_reached_limit = True
            return
        # Validation in the middle of an epoch is no step of that epoch.
        nested_s = process.evaluation_s - position.evaluation_s
        seen_s = tally.add(delivery, position.epoch, delivery.moment - position.moment - nested_s)
        process.evaluation_s += 0 if trains or tally.has_trained else seen_s
        position.moment, position.evaluation_s = delivery.moment, process.evaluation_s
        if delivery.has_stepped or (
            trains and not (process.has_stepped or tally.start.site.is_named_validation)
        ):
            process.training = position.epoch.start
        process.has_stepped |= delivery.has_stepped
        if not delivery.notes:
            del process.positions[delivery.epoch]

    def loaders(self) -> dict[Site, list[LoaderTally]]:
        """Those that gave a batch, in the order of their first use, each with its ranks."""
        found: dict[Site, list[LoaderTally]] = {}
        for (site, _rank), tally in self._tallies.items():
            if tally.batches or tally.crash:
                found.setdefault(site, []).append(tally)
        return {site: sorted(each, key=lambda t: t.start.rank) for site, each in found.items()}


def _add_bounded(counts: Counter[Any], more: dict[Any, Any]) -> None:
    has_room = len(counts) < MOST_PLACES
    counts.update({key: n for key, n in more.items() if has_room or key in counts})


def _moment(entry: tuple[int, _Position]) -> float:
    return entry[1].moment
