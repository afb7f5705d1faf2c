"""A real training step: forward, backward and Adam, under DistributedDataParallel with ranks."""

import torch
from torch import distributed
from torch.nn.parallel import DistributedDataParallel

from loaderbench.model.consumers import ConsumerSpec, Steps
from loaderbench.worker.consumers.devices import choose_device, steps_of
from loaderbench.worker.consumers.models import MODELS
from loaderbench.workloads.tasks import EpochsTask
from loaderbench_runtime.batches import Batch


class Training:
    def __init__(self, spec: ConsumerSpec, task: EpochsTask) -> None:
        self._host = choose_device(spec.device, task.machine_has_gpu)
        self.device = self._host.description
        with self._host.computing():
            self._model = MODELS[spec.model](spec, task.class_count).to(self._host.device)
            self._loss_of = self._model
            if task.load.ranks > 1:
                group = distributed.new_group(backend=self._host.backend)
                self._loss_of = DistributedDataParallel(self._model, process_group=group)
        self._optimiser = torch.optim.Adam(
            self._model.parameters(), self._model.learning_rate, fused=True
        )
        noise = torch.randint(256, (2, 3, 64, 64), dtype=torch.uint8)
        self._placeholder = Batch([0, 1], noise, [self._model.placeholder_target] * 2)
        self._losses: list[torch.Tensor | None] = []

    def step(self, batch: Batch | None, largest: int) -> None:
        tensors = self._host.upload(self._model.tensors_of(batch or self._placeholder))
        scaler = self._host.scaler
        with self._host.timed_step():
            with self._host.autocast():
                loss = self._loss_of(*tensors)
            # A rank without a batch adds zeros, since the others wait for its gradients.
            scaler.scale(loss if batch else 0 * loss).backward()
            scaler.step(self._optimiser)
            scaler.update()
            self._optimiser.zero_grad()
        # Reading the loss now would make the host wait for the GPU.
        self._losses.append(loss.detach() if batch else None)

    def finish(self) -> Steps:
        losses, self._losses = self._losses, []
        return steps_of(self._host.finish(), losses)


build = Training
