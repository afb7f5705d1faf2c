"""Records a training loop that has no DataLoader, with a batch for each backward pass."""

import os
import sys
import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import torch

from loaderbench.diagnosis.events import BatchNotes, Delivery, Sampling, Site, Start
from loaderbench.diagnosis.inspection.batches import samples_in
from loaderbench.diagnosis.inspection.blame import is_ours, is_users
from loaderbench.diagnosis.inspection.contents import ContentsCounter
from loaderbench.diagnosis.recording.forward import Forward, ForwardCatcher, use_of_labels
from loaderbench.diagnosis.recording.input_lines import InputLines
from loaderbench.diagnosis.recording.journal import job_name, journal
from loaderbench.diagnosis.recording.parallelism import rank_and_ranks
from loaderbench.diagnosis.recording.sampler import sampler, stack_from
from loaderbench.diagnosis.recording.sites import line_of
from loaderbench.diagnosis.recording.step_profile import StepProfile
from loaderbench.diagnosis.recording.training_signs import is_compiling

EPOCH = -1  # its id, which no loader's has


class BareLoop:
    def __init__(self, profile: StepProfile, guarded: Callable[..., Any]) -> None:
        """`guarded` calls a function of ours so that its errors never reach the job."""
        self._profile, self._guarded = profile, guarded
        self._catcher = ForwardCatcher(lambda forward: guarded(self._see_forward, forward))
        self._sizes, self._contents = list[int](), dict[str, int]()
        self._steps, self._has_stepped = 0, False
        self._backward_line: tuple[object, int] | None = None
        self.has_ended = False

    def note_step(self) -> None:
        """Looks at the first few batches, and then at ever fewer, for their size and contents."""
        self._catcher.disarm()
        self._steps, self._has_stepped = self._steps + 1, True
        if self._steps & (self._steps - 1) == 0:
            self._catcher.arm()

    def _see_forward(self, forward: Forward) -> None:
        batch = (*forward.arguments, forward.keywords)
        self._sizes.append(samples_in([each for each in batch if not isinstance(each, int)]))
        self._contents = dict(
            ContentsCounter().count(batch, labels=True, pictures=True)
        ) | use_of_labels(forward)
        if self._profile.input_lines:
            return
        stack = stack_from(forward.caller)
        self._profile.input_lines = InputLines(stack)
        frames = [each for each in stack if is_users(each.f_code.co_filename)] or stack
        site, now = Site((line_of(frames[-1]),), is_loop=True), time.monotonic()
        journal().add(
            Start(EPOCH, site, now, *rank_and_ranks(), sampling=Sampling("stream"), job=job_name())
        )
        self._profile.take()
        sampler().look_closely()
        self._note_backward_passes()

    def _note_backward_passes(self) -> None:
        backward = torch.autograd.backward

        @wraps(backward)
        def noting(*arguments: Any, **options: Any) -> Any:
            if not is_compiling() and not self.has_ended:
                self._guarded(self._deliver)
            return backward(*arguments, **options)

        torch.autograd.backward = noting

    def _deliver(self) -> None:
        """Only the passes from one line count, since a GAN has several for a batch."""
        frame: Any = sys._getframe()
        while frame.f_back and (is_ours(file := frame.f_code.co_filename) or "/torch/" in file):
            frame = frame.f_back
        self._backward_line = self._backward_line or (frame.f_code, frame.f_lineno)
        if self._backward_line != (frame.f_code, frame.f_lineno):
            return
        notes = BatchNotes(0, os.getpid(), round(sum(self._sizes) / len(self._sizes)))
        notes.contents, self._contents = self._contents, {}
        delivery = Delivery(EPOCH, time.monotonic(), 0, 0, self._has_stepped, False, None, notes)
        delivery.in_step, self._has_stepped = self._profile.take(), False
        journal().add(delivery)
