"""Holds samples that were made with shortcuts against the original's, and keeps what passes."""

import pickle
import random
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import torch

from loaderbench_runtime.images.shortcuts.closeness import Leaf, difference, leaves_of
from loaderbench_runtime.images.shortcuts.opencv import opencv
from loaderbench_runtime.images.shortcuts.patching import Notes, Shortcuts
from loaderbench_runtime.images.shortcuts.rehearsal import RehearsalError, rehearse

MOST_SAMPLES, _FEWEST_SAMPLES = 24, 8
NOTHING_TO_GAIN = "it saw no work on Pillow's images that it can speed up"
_ENOUGH_S, _MOST_BYTES = 0.5, 128 * 2**20
# Gives samples that were made with the shortcuts. A sample that fails is given as its error.
Sampling = Callable[[Shortcuts], Iterable[Any]]


@dataclass
class Verdict:
    shortcuts: Shortcuts  # those that were used and passed
    notes: Notes = field(default_factory=Notes)
    dropped: dict[str, str] = field(default_factory=dict)  # with the reason for each
    obstacle: str = ""  # why nothing could be checked


@dataclass
class _Run:
    samples: list[list[Leaf]]
    draws: bytes  # the random generators' states at the end
    notes: Notes
    reader: Any


def check(offered: Shortcuts, order: Sequence[str], sampling: Sampling) -> Verdict:
    """`order` has the shortcuts' names, in the order in which they are tried if some must go."""
    opencv()  # once, and not in each fork
    try:
        return _Check(offered, sampling).verdict(order)
    except RehearsalError as error:
        return Verdict(offered.only([]), obstacle=f"it could not read samples here ({error})")


class _Check:
    def __init__(self, offered: Shortcuts, sampling: Sampling) -> None:
        self._offered, self._sampling, self._count = offered, sampling, 0

    def verdict(self, order: Sequence[str]) -> Verdict:
        verdict = Verdict(self._offered.only([]))
        try:
            run = self._run(order)
        except RehearsalError:
            run = None
        if run and not run.notes.used:
            verdict.obstacle = NOTHING_TO_GAIN
            return verdict
        original = self._run([])
        if not run or _objection(original, run):
            if _objection(original, self._run([])):
                verdict.obstacle = "the samples differ from run to run, so nothing can be checked"
                return verdict
            run = self._best_run(order, original, verdict.dropped)
        verdict.shortcuts, verdict.notes = self._offered.only(run.notes.used), run.notes
        verdict.shortcuts.reader = run.reader
        return verdict

    def _best_run(self, order: Sequence[str], original: _Run, dropped: dict[str, str]) -> _Run:
        """Adds one shortcut at a time, and notes in `dropped` why any had to go."""
        best, kept = original, list[str]()
        for name in order:
            try:
                objection = _objection(original, run := self._run([*kept, name]))
            except RehearsalError as error:
                objection = f"it failed ({error})"
            if objection:
                dropped[name] = objection
            else:
                best, kept = run, [*kept, name]
        return best

    def _run(self, names: Sequence[str]) -> _Run:
        run = rehearse(lambda: self._read(self._offered.only(names)))
        self._count = self._count or len(run.samples)  # the first run decides for all
        return run

    def _read(self, shortcuts: Shortcuts) -> _Run:
        samples, errors, size, ends = [], [], 0, time.monotonic() + _ENOUGH_S
        for sample in islice(self._sampling(shortcuts), self._count or MOST_SAMPLES):
            if isinstance(sample, Exception):
                errors.append(sample)
                sample = type(sample).__name__
            samples.append(list(leaves_of(sample)))
            size += sum(getattr(leaf.value, "nbytes", 0) for leaf in samples[-1])
            is_late = len(samples) >= _FEWEST_SAMPLES and time.monotonic() > ends
            if not self._count and (is_late or size > _MOST_BYTES):
                break
        if errors and len(errors) == len(samples):
            raise errors[0]
        states = random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()
        return _Run(samples, pickle.dumps(states), shortcuts.notes, shortcuts.reader)


def _objection(original: _Run, run: _Run) -> str:
    if run.draws != original.draws:
        return "other random numbers were drawn"
    return difference(original.samples, run.samples)
