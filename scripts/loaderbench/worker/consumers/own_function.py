"""The user's own training step. It gets each batch as a DataLoader would give it."""

from typing import Any

from loaderbench.model.consumers import ConsumerSpec, Steps
from loaderbench.worker.channel import blame_library
from loaderbench.worker.consumers.devices import choose_device, steps_of
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.batches import Batch
from loaderbench_runtime.collation import pinned
from loaderbench_runtime.users_code import accepts, built_by


class OwnFunction:
    def __init__(self, spec: ConsumerSpec, task: EpochsTask) -> None:
        self._host = choose_device(spec.device, task.machine_has_gpu)
        self.device, self._name, self._task = self._host.description, spec.name, task.load.task
        self._for_training = task.load.processing.for_training
        with blame_library(f"building your consumer '{spec.name}'"), self._host.computing():
            self._train = built_by(spec.function)
        self._takes_two = accepts(self._train, 2) and not accepts(self._train, 1)
        self._last: tuple[Any, Any] | None = None
        self._losses: list[Any] = []

    def step(self, batch: Batch | None, largest: int) -> None:
        """A rank that has run out repeats a batch, since the others wait for its gradients."""
        if batch:
            self._last = self._for_training(self._own(batch.samples), batch.targets, self._task)
            if self.device.kind == "cuda":  # as an export does, since not every library can
                self._last = pinned(self._last[0]), pinned(self._last[1])
        with blame_library(f"in your consumer '{self._name}'"), self._host.timed_step():
            if self._last is None:
                raise RuntimeError("this rank got no batch at all, so it cannot take its step")
            loss = self._train(*self._last) if self._takes_two else self._train(self._last)
        if hasattr(loss, "detach") and loss.numel() == 1:
            loss = loss.detach()
        elif not isinstance(loss, float):
            loss = float("nan")  # it need not return one
        self._losses.append(loss if batch else None)

    def _own(self, images: Any) -> Any:
        """Hands samples on a GPU over from the loader's stream to the step's."""
        is_list = isinstance(images, list)
        tensors = images if is_list else [images]
        tensors = self._host.upload(tensors) if getattr(tensors[0], "is_cuda", False) else tensors
        return tensors if is_list else tensors[0]

    def finish(self) -> Steps:
        losses, self._losses = self._losses, []
        return steps_of(self._host.finish(), losses)


build = OwnFunction
