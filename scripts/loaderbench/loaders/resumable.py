"""Epochs of a dataset with random access, which can be entered at any place."""

import random
from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import cycle, islice

from torch.utils.data import DistributedSampler

from loaderbench.loaders.by_length import by_length
from loaderbench.loaders.contract import Batch, LoadSpec


class Positions:
    """A sampler in DistributedSampler's order, which skips what all ranks together have had."""

    def __init__(self, dataset: Sized, spec: LoadSpec) -> None:
        self._spec, self._all = spec, DistributedSampler(dataset, 1, 0, spec.train, spec.seed)
        self._lengths = list(filter(None, spec.lengths))
        self.set_epoch(0)

    def set_epoch(self, epoch: int, start: int = 0, step_size: int | None = None) -> None:
        """`step_size` samples are grouped by length: by default, a batch of each rank."""
        self._all.set_epoch(epoch)
        self._start = start
        self.step_size = step_size or self._spec.batch_size * self._spec.ranks

    def __len__(self) -> int:
        spec = self._spec
        return len(
            range(self._start + (0 if spec.train else spec.rank), len(self._all), spec.ranks)
        )

    def __iter__(self) -> Iterator[int]:
        order, spec = list(self._all), self._spec
        if spec.groups_by_length:
            rng = random.Random(f"{spec.seed}/{self._all.epoch}")
            order = list(by_length(order, self._lengths.__getitem__, self.step_size, rng))
        rest = order[self._start :]
        if spec.train:
            rest += islice(cycle(order), -len(rest) % spec.ranks)
        return iter(rest[spec.rank :: spec.ranks])


class Resumable:
    """A loader whose state is one count over all ranks, so that ranks and workers may change."""

    def __init__(
        self, dataset: Sized, spec: LoadSpec, load: Callable[[Positions], Iterable[Batch]]
    ) -> None:
        """Takes `load`, which makes the iterable of batches. It must keep the positions' order."""
        self._positions, self._ranks = Positions(dataset, spec), spec.ranks
        self._batches, self._done, self._restored = load(self._positions), 0, dict[str, int]()
        self._groups_by_length = spec.groups_by_length

    def epoch(self, index: int) -> Iterable[Batch]:
        restored, self._restored = self._restored, {}
        self._done = restored.get("samples", 0)
        self._positions.set_epoch(index, self._done, restored.get("step_size"))
        return map(self._counted, self._batches)

    def _counted(self, batch: Batch) -> Batch:
        self._done += len(batch.ids) * self._ranks
        return batch

    def state_dict(self) -> dict[str, int]:
        if self._groups_by_length:  # other ranks must go on in the order that these began
            return {"samples": self._done, "step_size": self._positions.step_size}
        return {"samples": self._done}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self._restored = state
