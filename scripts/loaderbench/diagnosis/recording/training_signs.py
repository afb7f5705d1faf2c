"""What a job shows of its training: its optimisers' steps, its evaluation and its thread."""

import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import torch
from torch.optim.optimizer import register_optimizer_step_post_hook

from loaderbench.diagnosis.recording.device_clock import DeviceClock

is_compiling = getattr(getattr(torch, "compiler", None), "is_compiling", lambda: False)


class TrainingSigns:
    def __init__(self, on_step: Callable[[Any], None]) -> None:
        self.steps, self._on_step, self.device = 0, on_step, DeviceClock()
        self._thread: int | None = None  # that trains, if an optimiser has shown it
        self._is_in_eval_mode = self._times_blocking = False
        self._blocked_s = 0.0
        register_optimizer_step_post_hook(self._note_step)
        self._note_modes()

    def is_evaluating(self) -> bool:
        return self._is_in_eval_mode or not torch.is_grad_enabled()

    def is_training_thread(self) -> bool:
        return threading.get_ident() == (self._thread or threading.main_thread().ident)

    def take_blocked_s(self) -> float:
        """The time since the last call in which the training thread waited on a queue or a future.

        Where another thread calls next(), this is the job's wait.
        """
        if not self._times_blocking:
            self._time_blocking()
        blocked_s, self._blocked_s = self._blocked_s, 0
        return blocked_s

    def _time_blocking(self) -> None:
        wait, self._times_blocking = threading.Condition.wait, True

        @wraps(wait)
        def timed_wait(*arguments: Any, **options: Any) -> bool:
            if not self.is_training_thread():
                return wait(*arguments, **options)
            mark, began = self.device.mark(), time.monotonic()
            try:
                return wait(*arguments, **options)
            finally:
                self._blocked_s += (waited_s := time.monotonic() - began)
                self.device.settle(mark, waited_s)

        threading.Condition.wait = timed_wait  # type: ignore[method-assign]

    def _note_step(self, optimizer: Any, *_arguments: Any) -> None:
        if not is_compiling():  # or a compiled step would be compiled anew for each count
            self.steps += 1
            self._thread = threading.get_ident()
            self._on_step(optimizer)

    def _note_modes(self) -> None:
        train = torch.nn.Module.train

        @wraps(train)
        def noting(module: Any, mode: bool = True) -> Any:
            if not is_compiling():
                self._is_in_eval_mode = not mode
            return train(module, mode)

        torch.nn.Module.train = noting
