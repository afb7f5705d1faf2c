"""Applies `faster` within a loader's fetches, and leaves it out of a few stretches to compare."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any

from torch.utils.data import IterableDataset

from loaderbench.diagnosis.events import BatchNotes, stretch_batches

STRETCHES = 7  # of which the odd ones run without it


@dataclass
class Speedup:
    stand_in: Any
    workers: int
    stretch_batches: int
    stretches_an_epoch: int | None  # if its length is known
    fills_a_cache: bool  # in its first epoch, which is therefore not compared

    def way_for(
        self, fetcher: Any, epoch: int, batches: int, notes: BatchNotes
    ) -> AbstractContextManager[None]:
        """`batches` are those that this worker has made in this epoch."""
        from loaderbench_runtime.speedup.worker_memory import without_batch_memory

        if self.fills_a_cache and (epoch := epoch - 1) < 0:
            return self._sped_up(fetcher, notes)
        within = batches * self.workers // self.stretch_batches
        if self.stretches_an_epoch is None:  # its first epoch then has all that fit, or only one
            stretch = within + epoch
        else:
            stretch = epoch * self.stretches_an_epoch + min(within, self.stretches_an_epoch - 1)
        notes.stretch = stretch if stretch < STRETCHES else None
        is_its_turn = stretch >= STRETCHES or stretch % 2 == 0
        return self._sped_up(fetcher, notes) if is_its_turn else without_batch_memory()

    @contextmanager
    def _sped_up(self, fetcher: Any, notes: BatchNotes) -> Iterator[None]:
        from loaderbench_runtime.speedup.stand_ins import iterator_like, shortcuts_of

        name, other = "dataset", self.stand_in
        if isinstance(fetcher.dataset, IterableDataset):
            name, other = "dataset_iter", iterator_like(self.stand_in, fetcher.dataset_iter)
        original = getattr(fetcher, name)
        setattr(fetcher, name, other)
        try:
            yield
        finally:
            setattr(fetcher, name, original)
            notes.is_faster = bool((shortcuts := shortcuts_of(other)) and shortcuts.used)


def speedup_for(loader: Any, prefetch: int, length: int | None, cache_gb: float) -> Speedup | None:
    from loaderbench_runtime import faster

    if (stand_in := faster(loader.dataset, cache_gb)) is loader.dataset:
        return None
    batches = stretch_batches(prefetch)
    stretches = length and max(1, length // batches)
    return Speedup(stand_in, max(1, loader.num_workers), batches, stretches or None, bool(cache_gb))
