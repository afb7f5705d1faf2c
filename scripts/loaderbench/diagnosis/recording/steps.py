"""What the recorder does at an optimiser's step: it follows the thread, and finds a bare loop."""

import threading
from collections.abc import Callable
from typing import Any

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.events import Delivery, Place
from loaderbench.diagnosis.recording.bare_loop import BareLoop
from loaderbench.diagnosis.recording.forward import Forward, ForwardCatcher, use_of_labels
from loaderbench.diagnosis.recording.step_profile import StepProfile

FIRST_STEPS = 4  # and requests, from which the profile learns the loop's functions


class Steps:
    def __init__(self, guarded: Callable[..., Any]) -> None:
        self._guarded = guarded
        self._loop: BareLoop | None = None
        self._profile: StepProfile | None = None
        self._count = self._without_a_batch = 0
        self.has_a_loader_trained = False
        self._catcher: ForwardCatcher | None = None
        self._of_the_model: dict[str, int] = {}  # counts, which go with the next batch

    @property
    def profile(self) -> StepProfile:
        self._profile = self._profile or StepProfile(threading.get_ident())
        return self._profile

    def note_batch(self, delivery: Delivery, is_training_thread: bool) -> None:
        self._without_a_batch *= delivery.is_evaluating
        self.has_a_loader_trained |= delivery.has_stepped
        if delivery.has_stepped and self._loop:
            self._loop.has_ended = True
        if not (notes := delivery.notes) or delivery.is_evaluating:
            return
        notes.contents, self._of_the_model = notes.contents | self._of_the_model, {}
        if notes.contents.get(counts.ROWS) and is_training_thread and not self._catcher:
            self._catcher = ForwardCatcher(lambda each: self._guarded(self._see_model, each))
            self._catcher.arm()

    def _see_model(self, forward: Forward) -> None:
        self._of_the_model = use_of_labels(forward)

    def note_step(self, has_open_epoch: Callable[[], bool]) -> None:
        if self._catcher:
            self._catcher.disarm()
        self._count, self._without_a_batch = self._count + 1, self._without_a_batch + 1
        if self._count <= FIRST_STEPS:
            self.profile.thread = threading.get_ident()
            self.profile.note_step()
        if self.has_a_loader_trained or self._without_a_batch < 2:
            return
        if self._loop or not has_open_epoch():  # a loop may take several steps on one batch
            self._loop = self._loop or BareLoop(self.profile, self._guarded)
            self._loop.note_step()

    def take_data_work(self) -> dict[Place, float]:
        is_a_loops = self._loop and not self._loop.has_ended
        return self._profile.take() if self._profile and not is_a_loops else {}
