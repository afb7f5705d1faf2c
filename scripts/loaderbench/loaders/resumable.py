"""Epochs of a dataset with random access, which can be entered at any place."""

from collections.abc import Callable, Iterable, Iterator, Sized
from itertools import cycle, islice

from torch.utils.data import DistributedSampler

from loaderbench.loaders.contract import Batch, LoadSpec


class Positions:
    """A sampler in DistributedSampler's order, which skips what all ranks together have had."""

    def __init__(self, dataset: Sized, spec: LoadSpec) -> None:
        self._spec, self._all = spec, DistributedSampler(dataset, 1, 0, spec.train, spec.seed)
        self._start = 0

    def begin(self, epoch: int, start: int) -> None:
        self._all.set_epoch(epoch)
        self._start = start

    def __iter__(self) -> Iterator[int]:
        order, spec = list(self._all), self._spec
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
        self._batches, self._done, self._restored = load(self._positions), 0, 0

    def epoch(self, index: int) -> Iterable[Batch]:
        self._done, self._restored = self._restored, 0
        self._positions.begin(index, self._done)
        return map(self._counted, self._batches)

    def _counted(self, batch: Batch) -> Batch:
        self._done += len(batch.ids) * self._ranks
        return batch

    def state_dict(self) -> dict[str, int]:
        return {"samples": self._done}

    def load_state_dict(self, state: dict[str, int]) -> None:
        self._restored = state["samples"]
