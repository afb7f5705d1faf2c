"""The resume stage: an uninterrupted run, then kills and restarts that are held against it.

The stops are after 10%, 50% and 90% of the first epoch, and halfway through the second. The one
from midway is repeated with other numbers of workers and ranks. Random crops are not compared.
"""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from loaderbench.analysis.verdict.resuming import FINDINGS, Ranks, compare
from loaderbench.harness.process.importers import keeping_importers
from loaderbench.harness.storage.access import Access, open_storage
from loaderbench.harness.storage.page_cache import evict
from loaderbench.harness.trial.judge import judge, read_notes
from loaderbench.harness.trial.node import run_node
from loaderbench.harness.trial.obstacles import obstacle
from loaderbench.harness.trial.run import Trial, empty_folder
from loaderbench.harness.trial.runner import open_runner
from loaderbench.model.environment import Environment, with_decoder
from loaderbench.model.paths import TrialInputs
from loaderbench.model.protocol import Outcome, TimeLimits
from loaderbench.model.records import Ending, Imports, Status, write_record
from loaderbench.model.resuming import (
    CHANGES,
    EPOCHS,
    FEWEST_BATCHES,
    MIDWAY,
    STOPS,
    Interruption,
    Restart,
    ResumeRecord,
    Stop,
)
from loaderbench.model.trials import Notes, TrialSpec
from loaderbench.sources.in_place.index import open_dataset
from loaderbench.workloads.delivery import check_delivery
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.errors import OWN_TARGETS


def run_resume(
    spec: TrialSpec,
    inputs: TrialInputs,
    changes: list[str],
    stamp: str,
    limits: TimeLimits,
    log: Path,
    output: Path,
) -> None:
    """Runs the resume study. `changes` are those that the loader is declared to resume across."""
    trial = Trial(spec, inputs, limits, log, output)
    trial.load = replace(trial.load, saves_state=True)
    record = ResumeRecord(**vars(trial.record))
    record.imports = Imports(stamp)
    if found := obstacle(trial.load, None, inputs, log):
        record.end_as(found)
    else:
        with (
            keeping_importers(),
            open_storage(spec.storage, inputs.staged, spec.seed) as access,
            empty_folder(output.with_suffix(".shared")) as shared,
        ):
            env, task = with_decoder(inputs.env, inputs.decoder), trial.task(access, shared)
            Restarts(record, task, access, env, limits).measure(changes)
            access.rule_out_the_storage(record)
    write_record(output, record)


class Run(NamedTuple):
    task: EpochsTask
    outcome: Outcome
    ranks: list[Notes]  # none unless it is `ok`

    def ids(self) -> list[Ranks]:
        """The ids that each rank delivered, by epoch."""
        epochs = zip(*(notes.epochs for notes in self.ranks), strict=True)
        return [[each.batches() for each in ranks] for ranks in epochs]

    def seconds_to_batch(self, number: int) -> float:
        """The time from the start of building the loader until the slowest rank has this batch."""
        return max(n.setup_s + sum(n.epochs[0].batch_waits_s[: number + 1]) for n in self.ranks)


class Restarts:
    def __init__(
        self,
        record: ResumeRecord,
        task: EpochsTask,
        access: Access,
        env: Environment,
        limits: TimeLimits,
    ) -> None:
        self._record, self._task, self._access = record, task, access
        self._env, self._limits = env, limits

    def measure(self, changes: Sequence[str]) -> None:
        record, whole = self._record, self._run(EPOCHS, None)
        record.end_as(whole.outcome)
        if record.status == Status.OK:
            judge(record, whole.task, [whole.outcome])
        if record.status != Status.OK:
            return
        batches = min(len(each) for ranks in whole.ids() for each in ranks)
        if batches < FEWEST_BATCHES:
            reason = (
                f"a rank's epoch has {batches} batches, and the stops need {FEWEST_BATCHES}. "
                "Use more samples, or a smaller `batch_size`"
            )
            record.end_as(Ending(Status.UNSUPPORTED, reason))
            return
        stopped = None
        for stop in STOPS:
            place = stop.batches(batches)
            if not stopped or stopped.outcome.status != Status.UNSUPPORTED:
                stopped = self._run(stop.epoch + 1, Interruption(stop_after=place))
            record.restarts += self._restarts(whole, stopped, stop, place, changes)
        for restart in record.restarts:
            if restart.status in (Status.FAILED, Status.TIMEOUT):
                record.end_as(restart)

    def _restarts(
        self, whole: Run, stopped: Run, stop: Stop, place: int, changes: Sequence[str]
    ) -> Iterator[Restart]:
        for change in ("", *CHANGES) if stop == MIDWAY else ("",):
            numbers = {name: getattr(self._task.load, name) for name in CHANGES}
            if change:
                numbers[change] = numbers[change] // 2 or numbers[change] + 1
            restart = Restart(
                stop=stop.name,
                change=change,
                stopped_after=place,
                workers_after=numbers["workers"],
                ranks_after=numbers["ranks"],
                replay_s=whole.seconds_to_batch(place),
            )
            restart.end_as(stopped.outcome)
            if restart.status == Status.OK and change not in ("", *changes):
                reason = f"its state is not declared to hold for another number of {change}"
                restart.end_as(Ending(Status.UNSUPPORTED, reason))
            if restart.status == Status.OK:
                self._resume(restart, whole, stopped, stop, numbers)
            yield restart

    def _resume(
        self, restart: Restart, whole: Run, stopped: Run, stop: Stop, numbers: dict[str, int]
    ) -> None:
        """Restarts from a state.

        From midway it also runs the next epoch, which a stale state spoils.
        """
        states = list(map(stopped.task.state_file, range(stopped.task.load.ranks)))
        epochs = EPOCHS if stop == MIDWAY else 1
        resumed = self._run(epochs, Interruption(first_epoch=stop.epoch, states=states), **numbers)
        restart.end_as(_wrong_samples(resumed) or resumed.outcome)
        if restart.status == Status.OK:
            expected = whole.ids()[stop.epoch : stop.epoch + epochs]
            found = compare(expected, stopped.ids()[-1], resumed.ids())
            vars(restart).update(vars(found), reason=FINDINGS[found.finding or ""])
            restart.state_bytes = sum(each.stat().st_size for each in states)
            restart.resume_s = resumed.seconds_to_batch(0) if any(resumed.ids()[0]) else None

    def _run(self, epochs: int, interruption: Interruption | None, **numbers: int) -> Run:
        """Runs the loader as on a new machine: in a fresh process, with empty caches."""
        access, load = self._access.renewed(), replace(self._task.load, **numbers)  # type: ignore[arg-type]
        task = replace(
            self._task,
            load=load,
            schedule=replace(self._task.schedule, epochs=epochs),
            shared=Path(tempfile.mkdtemp(dir=self._task.shared)),
            interruption=interruption,
        )
        if access.folder:
            evict(access.folder)

        def kill_once_saved(_so_far: Outcome) -> Ending | None:
            states = map(task.state_file, range(load.ranks))
            return Ending() if all(map(Path.exists, states)) else None

        with open_runner(self._env, self._limits, access.keys) as runner:
            outcome = run_node(runner, task, Path(self._record.log), observer=kill_once_saved)
        self._record.imports.files |= outcome.imported
        must_save = bool(interruption and interruption.stop_after)
        written = map(task.state_file if must_save else task.notes_file, range(load.ranks))
        if outcome.status == Status.OK and not all(map(Path.exists, written)):
            outcome.end_as(Ending(Status.FAILED, "a rank ended too early"))
        return Run(task, outcome, read_notes(task) if outcome.status == Status.OK else [])


def _wrong_samples(run: Run) -> Ending | None:
    """A loss is a finding, but a sample with another's target is wrong data."""
    index = open_dataset(run.task.dataset).index
    for epoch in zip(*(notes.epochs for notes in run.ranks), strict=True):
        own_targets = OWN_TARGETS in run.ranks[0].remarks
        found = check_delivery(epoch, index, run.task.load, own_targets=own_targets)
        if count := found.unknown + found.unwanted + found.wrong_target:
            reason = f"after the restart, {count:,} samples had a wrong id, class or target"
            return Ending(Status.INVALID, reason)
    return None
