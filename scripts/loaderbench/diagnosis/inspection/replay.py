"""Finds out whether itertools.cycle draws from a DataLoader's iterator."""

import gc
from itertools import cycle
from types import GeneratorType
from typing import Any


def is_cycled(iterator: Any) -> bool:
    """Goes through all objects, which takes some tens of milliseconds."""
    cycles = (each for each in gc.get_objects() if type(each) is cycle)
    return any(_draws_from(held, iterator) for each in cycles for held in gc.get_referents(each))


def _draws_from(held: Any, iterator: Any) -> bool:
    # The __iter__ of a wrapper, such as Accelerate's, ends with the epoch as the iterator does.
    if type(held) is GeneratorType and held.gi_code.co_name == "__iter__":
        return any(each is iterator for each in gc.get_referents(held, held.gi_frame))
    return held is iterator
