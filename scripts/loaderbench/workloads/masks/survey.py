"""A look at a few pairs' images, as at any others."""

from collections.abc import Iterable
from typing import Any

from loaderbench.workloads.images import survey as images
from loaderbench.workloads.images.survey import is_flat as is_flat
from loaderbench.workloads.images.survey import is_readable as is_readable
from loaderbench_runtime.masks.pairs import pair_in


def glance_at_depth(payloads: Iterable[Any]) -> tuple[bool, list[str]]:
    return images.glance_at_depth(pair_in(each).image for each in payloads)


def value_range_of(payloads: Iterable[Any]) -> tuple[list[float] | None, list[str]]:
    return images.value_range_of(pair_in(each).image for each in payloads)
