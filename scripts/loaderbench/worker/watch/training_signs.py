"""What a job shows of its training: optimisers' steps, evaluation, and its parallelism."""

import os
import sys
import threading
import time
from functools import wraps
from typing import Any

import torch
from torch import distributed
from torch.optim.optimizer import register_optimizer_step_post_hook

_is_compiling = getattr(getattr(torch, "compiler", None), "is_compiling", lambda: False)
_MODEL_PARALLEL = {"torch.distributed.tensor.parallel", "torch.distributed.pipelining", "megatron"}


class TrainingSigns:
    def __init__(self) -> None:
        self.steps = 0
        self._thread: int | None = None  # that trains, if an optimiser has shown it
        self._is_in_eval_mode = self._has_ddp = self._times_blocking = False
        self._blocked_s = 0.0
        register_optimizer_step_post_hook(self._note_step)
        self._hook(torch.nn.Module, "train", self._note_mode)
        self._hook(torch.nn.parallel.DistributedDataParallel, "__init__", self._note_ddp)

    def is_evaluating(self) -> bool:
        return self._is_in_eval_mode or not torch.is_grad_enabled()

    def may_share_batches(self) -> bool:
        return not self._has_ddp and may_be_model_parallel()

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
        def timed(*arguments: Any, **options: Any) -> bool:
            began = time.monotonic()
            try:
                return wait(*arguments, **options)
            finally:
                if self.is_training_thread():
                    self._blocked_s += time.monotonic() - began

        threading.Condition.wait = timed  # type: ignore[method-assign]

    def _note_step(self, *_arguments: Any) -> None:
        if not _is_compiling():  # or a compiled step would be compiled anew for each count
            self.steps += 1
            self._thread = threading.get_ident()

    def _note_mode(self, mode: bool = True, **_options: Any) -> None:
        self._is_in_eval_mode = not mode

    def _note_ddp(self, *_arguments: Any, **_options: Any) -> None:
        self._has_ddp = True

    @staticmethod
    def _hook(kind: Any, name: str, note: Any) -> None:
        method = getattr(kind, name)

        @wraps(method)
        def hooked(holder: Any, *arguments: Any, **options: Any) -> Any:
            result = method(holder, *arguments, **options)
            if not _is_compiling():
                note(*arguments, **options)
            return result

        setattr(kind, name, hooked)


def may_be_model_parallel() -> bool:
    return any(name in sys.modules for name in _MODEL_PARALLEL)


def rank_and_ranks() -> tuple[int, int]:
    if distributed.is_available() and distributed.is_initialized():
        return distributed.get_rank(), distributed.get_world_size()
    return int(os.environ.get("RANK") or 0), int(os.environ.get("WORLD_SIZE") or 1)
