"""A loader in the resume study: it starts from a saved state, or saves one and is killed."""

import signal
from collections.abc import Iterator

from loaderbench.model.plain import to_json
from loaderbench.model.trials import Notes
from loaderbench.worker.adapters import GuardedLoader
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.batches import Batch


class Interrupted:
    def __init__(self, loader: GuardedLoader, task: EpochsTask, notes: Notes) -> None:
        assert task.interruption
        self._loader, self._task, self._notes, self._how = loader, task, notes, task.interruption
        if self._how.stop_after:
            loader.require_state()
        if states := self._how.states:
            loader.restore(states[task.load.rank % len(states)].read_bytes())

    def epoch(self, index: int) -> Iterator[Batch]:
        is_last = index == self._task.schedule.epochs - 1
        for number, batch in enumerate(self._loader.epoch(self._how.first_epoch + index), 1):
            yield batch
            if is_last and number == self._how.stop_after:
                self._save_and_wait()

    def _save_and_wait(self) -> None:
        """Saves the state while the workers go on. Its file tells the runner to kill them all."""
        task, rank = self._task, self._task.load.rank
        task.notes_file(rank).write_text(to_json(self._notes))
        (partial := task.state_file(rank).with_suffix(".partial")).write_bytes(self._loader.save())
        partial.rename(task.state_file(rank))
        while True:
            signal.pause()
