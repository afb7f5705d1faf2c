"""Batches of samples of like length, which need little padding."""

import random
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

POOL_BATCHES = 50  # more would pad less, and give more of the same batches in every epoch
T = TypeVar("T")


def by_length(
    shuffled: Iterable[T],
    length_of: Callable[[T], int],
    batch_size: int,
    rng: random.Random,
    pool_batches: int = POOL_BATCHES,
) -> Iterator[T]:
    """Sorts one pool after another, and gives its batches in a random order, a short one last."""
    rest = iter(shuffled)
    while pool := list(islice(rest, pool_batches * batch_size)):
        whole = len(pool) - len(pool) % batch_size
        ranked = sorted(pool[:whole], key=length_of)
        batches = [ranked[start : start + batch_size] for start in range(0, whole, batch_size)]
        rng.shuffle(batches)
        yield from chain(*batches, pool[whole:])
