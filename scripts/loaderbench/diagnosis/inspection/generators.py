"""The generators of random numbers that a dataset can draw from, with their states."""

import pickle
import random
import sys
import zlib
from typing import Any

from loaderbench.diagnosis.events import States
from loaderbench.diagnosis.inspection.parts import reachable, unwrapped


class Generators:
    """The global ones, and those that the dataset or its module holds."""

    def __init__(self, dataset: Any) -> None:
        import torch

        self._found: dict[str, Any] = {"random": random._inst, "torch": torch.default_generator}
        kinds: list[type] = [random.Random, torch.Generator]
        if numpy := sys.modules.get("numpy"):
            self._found["np.random"] = numpy.random.mtrand._rand
            kinds += [numpy.random.RandomState, numpy.random.Generator]
        module = getattr(sys.modules.get(type(unwrapped(dataset)).__module__), "__dict__", {})
        for name, value in (*reachable(dataset), *list(module.items())):
            has_state = issubclass(type(value), tuple(kinds))
            has_state &= type(value) is not random.SystemRandom
            if has_state and not any(value is each for each in self._found.values()):
                self._found[name] = value

    def states(self) -> States:
        return {name: _digest(generator) for name, generator in self._found.items()}

    def seed(self, seed: int) -> None:
        for generator in self._found.values():
            if bits := getattr(generator, "bit_generator", None):
                bits.state = type(bits)(seed).state
            elif hasattr(generator, "manual_seed"):
                generator.manual_seed(seed)
            else:
                generator.seed(seed)


def _digest(generator: Any) -> int:
    if hasattr(generator, "manual_seed"):
        return zlib.crc32(generator.get_state().numpy().tobytes())
    return zlib.crc32(pickle.dumps(generator))
