"""Compares streams of samples that have no ids, by a fingerprint of each of their fields."""

from collections.abc import Sequence
from typing import Any

Stream = Sequence[Sequence[int]]


def start_alike(streams: Sequence[Sequence[Any]], fewest_kinds: int = 2) -> bool:
    """Whether streams agree as far as the shortest goes. A start of one value shows nothing."""
    starts = list(zip(*streams, strict=False))
    return len(set(starts)) >= fewest_kinds and all(len(set(each)) == 1 for each in starts)


def by_field(streams: Sequence[Stream]) -> list[tuple[tuple[int, ...], ...]]:
    """The values of each field in each stream."""
    return list(zip(*(zip(*stream, strict=False) for stream in streams), strict=False))


def a_field_starts_alike(streams: Sequence[Stream]) -> bool:
    """Whether some field starts alike, as labels do under a random transform."""
    return any(map(start_alike, by_field(streams)))
