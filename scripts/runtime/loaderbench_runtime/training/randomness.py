"""Random numbers of a loader's own, so that the training code and the loader do not share any."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

QUIET_ITEMS = 4


def _states() -> tuple[Any, Any, Any]:
    return random.getstate(), np.random.get_state(), torch.get_rng_state()


def _set_states(states: tuple[Any, Any, Any]) -> None:
    random.setstate(states[0])
    np.random.set_state(states[1])
    torch.set_rng_state(states[2])


def seed_from(*parts: object) -> int:
    return random.Random("/".join(map(str, parts))).getrandbits(30)


class Randomness:
    def __init__(self, seed: int) -> None:
        generators = random.Random(seed), np.random.RandomState(seed), torch.Generator()
        self._states = (
            generators[0].getstate(),
            generators[1].get_state(),
            generators[2].manual_seed(seed).get_state(),
        )

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Lends our states to the global generators for a while, since libraries draw
        from those.
        """
        theirs = _states()
        _set_states(self._states)
        try:
            yield
        finally:
            self._states = _states()
            _set_states(theirs)

    def items_of(self, items: Iterator[Any]) -> Iterator[Any]:
        """Takes each item with our states, until several in a row have drawn nothing.

        The draws are then made in workers, or there are none, and a swap takes longer than a
        batch of tokens.
        """
        quiet = 0
        while quiet < QUIET_ITEMS:
            before = _comparable(self._states)
            with self.in_use():
                if (item := next(items, None)) is None:
                    return
            quiet = quiet + 1 if _comparable(self._states) == before else 0
            yield item
        yield from items


def _comparable(states: tuple[Any, Any, Any]) -> tuple[Any, ...]:
    return states[0], states[1][1].tobytes(), states[1][2:], states[2].numpy().tobytes()
