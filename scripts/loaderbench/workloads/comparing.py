"""Compares the samples that a trial kept with their references, on several cores."""

import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import Any, TypeVar

from loaderbench.system.limits import usable_cores
from loaderbench.system.linux import die_with_parent
from loaderbench.workloads.contract import Kept

MOST_PROCESSES = 8

T = TypeVar("T")


def compare_all(
    compare: Callable[[bytes, Any, Any], T], kept: Sequence[Kept], work: Any
) -> list[T]:
    processes, forks = min(MOST_PROCESSES, usable_cores()), multiprocessing.get_context("fork")
    with ProcessPoolExecutor(processes, forks, die_with_parent) as pool:
        found = [pool.submit(compare, each.encoded, each.delivered, work) for each in kept]
    return [each.result() for each in found]


def wrong_form(dtype: str, shape: list[int], wanted_type: str, wanted: list[int]) -> str | None:
    if dtype != wanted_type:
        return f"samples of type {dtype}, not {wanted_type}"
    return None if shape == wanted else f"a sample of shape {tuple(shape)}, not {tuple(wanted)}"
