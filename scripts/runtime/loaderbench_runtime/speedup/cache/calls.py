"""Answers a pure call from the store, or has the library compute it and keeps the result."""

import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch

from loaderbench_runtime import __version__
from loaderbench_runtime.speedup.cache.admission import note_result, origin_of
from loaderbench_runtime.speedup.cache.values import Description, Hook, digest, restored
from loaderbench_runtime.speedup.scope import entered, thread
from loaderbench_runtime.speedup.self_check import LATER_EVERY, Shortcut

CACHING = Shortcut("later epochs by a cache")
_HIT_S, _HIT_BYTES_PER_S = 100e-6, 5e9  # a call that is quicker than a hit is not kept
_QUICK_CALLS, _PAUSE = 8, 500  # after so many in a row, a step is not looked up for so many
_VERSIONS = ("__version__", "__libsndfile_version__", "__libsoxr_version__", "ffmpeg_major_version")
_MISSING = object()
_quick_calls = Counter[str]()


@dataclass
class Asked:
    """One input, and what the store knows of it."""

    given: Any
    description: Description
    key: bytes
    result: Any = _MISSING
    was_seen: bool = False
    is_checked: bool = False  # it was found, but the library computes it too

    @property
    def is_hit(self) -> bool:
        return self.result is not _MISSING and not self.is_checked


@dataclass
class PureCall:
    """A library's function with all of its arguments but the input."""

    name: str  # which begins with the library's
    settings: Any = None
    others: Sequence[str] = ()  # libraries whose versions count too
    identity_of: Hook | None = None  # of an input that is a file, or else encoded
    parts_of: Hook | None = None  # of an object in an input or a result
    build: Hook | None = None  # such a result from its parts
    state_of: Hook = vars  # of one of the library's objects among the settings
    may_draw: bool = False

    def result(self, given: Any, compute: Callable[[], Any]) -> Any:
        results = self.results([given], lambda _inputs: [compute()])
        return compute() if results is None else results[0]

    def results(self, inputs: list[Any], compute: Hook) -> list[Any] | None:
        """`compute` maps a list of inputs to one of results. None if an input cannot be known."""
        if (asked := self.look_up(inputs)) is None:
            return None
        if missing := [each for each in asked if not each.is_hit]:
            draws, began, cpu_s = self._draws(), time.perf_counter(), time.thread_time()
            with entered(None):
                results = compute([each.given for each in missing])
            seconds = (time.perf_counter() - began) / len(missing)
            cpu_s = (time.thread_time() - cpu_s) / len(missing)
            is_pure = self._draws() == draws and self._has_its_settings()
            for each, result in zip(missing, results, strict=True):
                if is_pure:
                    self.offer(each, result, seconds, cpu_s, compute)
                each.result = result
        return [each.result for each in asked]

    def look_up(self, inputs: list[Any]) -> list[Asked] | None:
        shortcuts = thread.scope.shortcuts
        if not shortcuts.store or not self._shortcut.is_on:
            return None
        if not self.identity_of and _quick_calls[self.name] >= _QUICK_CALLS:
            _quick_calls[self.name] = (_quick_calls[self.name] + 1) % _PAUSE
            return None
        try:
            self._key = self._key_of_settings()
            asked = [self._asked(each) for each in inputs]
        except Exception:  # the library then does as it always does
            return None
        for each in asked:
            with suppress(Exception):  # a store in trouble costs only time
                buffer, each.was_seen, clock = shortcuts.store.look_up(each.key)
                if buffer is not None:
                    each.result, arrays = restored(buffer, self.build)
                    each.is_checked = clock % LATER_EVERY == 0
                    note_result(arrays)
                    _quick_calls[self.name] = 0
            shortcuts.hit_rate.count(each.result is not _MISSING)
        CACHING.note_use()
        return asked

    def offer(
        self, asked: Asked, result: Any, seconds: float, cpu_s: float, compute: Hook | None = None
    ) -> None:
        """Keeps a result that is likely to be asked for again, or holds it against the kept one."""
        store = thread.scope.shortcuts.store
        with suppress(Exception):
            made = Description(result, parts_of=self.parts_of)
            if asked.is_checked:
                if not self._agrees(asked.result, made):
                    store.drop(asked.key)
                return
            moved = sum(each.nbytes for each in (*asked.description.arrays, *made.arrays))
            is_worth_it = seconds > _HIT_S + moved / _HIT_BYTES_PER_S
            _quick_calls[self.name] = 0 if is_worth_it else _quick_calls[self.name] + 1
            if not self._is_expected_again(asked):
                return
            note_result(made.arrays)
            if is_worth_it and made.arrays and self._is_safe(asked, made, compute):
                store.keep(asked.key, made.size(), cpu_s, made.buffers)

    def _is_expected_again(self, asked: Asked) -> bool:
        arrays, origin = asked.description.arrays, None
        if self.identity_of and not (arrays and thread.has_encoded):
            origin = asked.description.digest()
        elif not self.identity_of and (found := origin_of(arrays)):
            origin = str(found).encode()
        if self.identity_of and arrays:
            thread.has_encoded = False
        if asked.was_seen or origin is None:
            return asked.was_seen
        # If the input has come with other settings before, those may be random.
        return thread.scope.shortcuts.store.is_new(digest(self.name.encode(), origin))

    def _is_safe(self, asked: Asked, made: Description, compute: Hook | None) -> bool:
        """The call changed nothing, gave none of its input back, and once gave the same twice."""
        if not made.is_restorable or self._asked(asked.given).key != asked.key:
            return False
        if any(np.may_share_memory(a, b) for a in asked.description.arrays for b in made.arrays):
            return False
        if compute and thread.scope.shortcuts.messages.claim(f"checked {self.name}"):
            with entered(None):
                (again,) = compute([asked.given])
            kept = restored(np.frombuffer(bytearray().join(made.buffers()), "u1"), self.build)[0]
            return self._agrees(kept, Description(again, parts_of=self.parts_of))
        return True

    def _agrees(self, kept: Any, made: Description) -> bool:
        if Description(kept, parts_of=self.parts_of).digest() != made.digest():
            self._shortcut.turn_off("the same call gave another result")
        return self._shortcut.is_on

    @property
    def _shortcut(self) -> Shortcut:
        return Shortcut(f"the cache for {self.name}")

    def _asked(self, given: Any) -> Asked:
        known = self.identity_of(given) if self.identity_of else given
        description = Description(known, parts_of=self.parts_of)
        return Asked(given, description, digest(self._key, description.digest()))

    def _key_of_settings(self) -> bytes:
        libraries = (self.name.partition(".")[0], *self.others, "numpy")
        modules = [vars(sys.modules[each]) for each in libraries if each in sys.modules]
        versions = [module.get(name) for module in modules for name in _VERSIONS]
        if "torch" in libraries:  # these change how it rounds
            versions += [torch.get_default_dtype(), torch.get_num_threads()]
            versions += [torch.is_autocast_enabled("cpu"), torch.get_float32_matmul_precision()]
        surroundings = repr((self.name, __version__, _processor(), versions)).encode()
        settings = Description(self.settings, libraries[0], state_of=self.state_of)
        return digest(surroundings, settings.digest())

    def _has_its_settings(self) -> bool:
        """A processor or a step may remember something of its last call."""
        with suppress(Exception):
            return not self.may_draw or self._key_of_settings() == self._key
        return False

    def _draws(self) -> Any:
        if not self.may_draw:
            return None
        _name, numbers, *rest = np.random.get_state()
        return random.getstate(), bytes(numbers), rest, torch.get_rng_state().numpy().tobytes()  # type: ignore[arg-type]


@cache
def _processor() -> str:
    """Libraries choose their kernels by it, and a store on a disk may serve several machines."""
    return torch.backends.cpu.get_cpu_capability()
