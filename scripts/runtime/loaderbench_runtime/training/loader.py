"""What an exported loader's `build` returns: an adapter, held to what a training loop needs.

A loop gets the next epoch, or the one given to `set_epoch`. Its order follows from the seed and the
epoch, as long as the numbers of ranks and workers stay the same. `epoch(n)` gives batches of `ids,
samples, targets`, where an id is a line of `samples.jsonl`. Beginning one epoch inside another
raises an error. `len()`, `samples` and `classes` give this rank's batches, the dataset's size and
the classes' names.

Labels are a tensor, and captions a list. Boxes are a list of dicts with `boxes` as corners and
`labels` from 1, as torchvision's detectors take them. All ranks get equally many batches, for which
the fewest samples are repeated. Batches are pinned if there is a GPU. The loader changes no
variable, sends nothing, writes nothing into HOME, and leaves your random numbers alone. A worker's
buffer holds at most 256 MiB.
"""

import gc
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import torch

from loaderbench_runtime.batches import Batch
from loaderbench_runtime.collation import pinned
from loaderbench_runtime.errors import Unsupported
from loaderbench_runtime.processing import TransformSpec
from loaderbench_runtime.spec import LoadSpec
from loaderbench_runtime.training.epochs import Epochs
from loaderbench_runtime.training.even_batches import batch_of
from loaderbench_runtime.training.measured import Measured
from loaderbench_runtime.training.ranks import Ranks
from loaderbench_runtime.training.source import source_for

PADDING_ID = -1


class TrainingLoader:
    """It is no DataLoader, so that no framework rebuilds it or shares it out a second time."""

    batch_sampler = None  # Lightning asks whatever has a sampler for this too

    def __init__(
        self,
        measured: Measured,
        url: Any,
        transform: Any,
        *,
        endpoint: str | None = None,
        region: str | None = None,
        allow_telemetry: bool = False,
        drop_last: bool = False,
        pad: bool = False,
        collate_fn: Callable[[list[Any]], Any] | None = None,
        group: Any = None,
        **settings: Any,
    ) -> None:
        if measured.telemetry and not allow_telemetry:
            raise Unsupported(
                f"{measured.telemetry}. To accept that, call build(..., allow_telemetry=True)."
            )
        self._ranks = ranks = Ranks(group)
        settings |= {"rank": ranks.rank, "ranks": ranks.count, "is_repeatable": ranks.is_subgroup}
        spec = _spec_here(measured.spec, transform, settings | {"stacks": collate_fn is None})
        if pad and (spec.train or drop_last):
            raise ValueError("pad is for train=False, and cannot go with drop_last.")
        source = source_for(url, endpoint, region, measured, spec)
        if source.count < ranks.count:
            raise ValueError(f"{source.count} samples cannot be shared by {ranks.count} ranks.")
        uses = {
            "ranks": ranks.count > 1,
            "groups": ranks.is_subgroup,
            "buckets": source.location.on_s3,
            "other transforms": transform is not None or not spec.train,
        }
        for use, why in measured.refuses.items():
            if uses[use]:
                raise Unsupported(f"This loader refuses {use}. {why}.")
        self._spec, self._pads = source.spec, pad
        self._epochs = Epochs(measured, source, ranks, drop_last)
        self._next_epoch, self._skipped, self._is_unused = 0, 0, True
        self.batch_size, self.drop_last, self.collate_fn = spec.batch_size, drop_last, collate_fn
        self.classes, self.samples = source.classes, source.count

    def __len__(self) -> int:
        """The number of this rank's batches in an epoch."""
        shares = self._epochs.shares
        batches = (max(shares) if self._pads else shares[self._spec.rank]) / self.batch_size
        return math.floor(batches) if self.drop_last else math.ceil(batches)

    def __iter__(self) -> Iterator[Any]:
        """Yields the next epoch's samples and targets. It begins with its first batch."""
        index, skipped, self._skipped = self._next_epoch, self._skipped, 0
        # One rank's look at a first batch must not put it an epoch ahead of the others.
        may_be_a_peek, self._is_unused = self._is_unused and self._ranks.count > 1, False
        may_be_a_peek &= len(self) - skipped > 1
        self._next_epoch += not may_be_a_peek
        for ids, *parts in self._batches(index, skipped):
            if self._pads:
                parts.append(torch.tensor(ids) != PADDING_ID)
            if self.collate_fn:
                yield self.collate_fn(list(zip(*map(_one_by_one, parts), strict=True)))
            else:
                yield tuple(parts)
            if may_be_a_peek:
                self._next_epoch, may_be_a_peek = max(self._next_epoch, index + 1), False

    def epoch(self, index: int = 0) -> Iterator[Batch]:
        """Yields batches of ids, samples and targets, in the order of the seed and `index`."""
        self._next_epoch = index + 1
        for ids, samples, targets in self._batches(index, 0):
            yield Batch(torch.tensor(ids), samples, targets)

    def set_epoch(self, epoch: int) -> None:
        self._next_epoch = epoch

    def skip(self, batches: int) -> "TrainingLoader":
        """Leaves out so many batches at the start of the next epoch. They are still read."""
        self._skipped = batches
        return self

    @property
    def sampler(self) -> "TrainingLoader":
        """Lightning and many loops call set_epoch on a loader's sampler."""
        return self

    @property
    def dataset(self) -> Any:
        raise AttributeError(
            "This loader has no dataset. Its `samples` is their number, and its `skip` takes the "
            "place of Accelerate's skip_first_batches."
        )

    def state_dict(self) -> dict[str, Any]:
        """The position after the last batch that it gave."""
        return self._epochs.state()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """The next iteration, or `epoch(state["epoch"])`, then gives the rest of that epoch."""
        self._next_epoch, self._is_unused = self._epochs.restore(state), False

    def __del__(self) -> None:
        """Ends the workers at once, also where a library holds them in a cycle of references."""
        if hasattr(self, "_epochs") and not sys.is_finalizing():
            self._epochs.close()
            del self._epochs
            gc.collect()

    def _batches(self, index: int, skipped: int) -> Iterator[Batch]:
        self._ranks.refuse_wrong_use()
        spec, batches = self._spec, self._epochs.batches(index, skipped)
        for_training, shares = spec.processing.for_training, self._epochs.shares
        if self._pads and shares[spec.rank] < max(shares):
            batches = _with_one_more(batches, shares[spec.rank], spec)
        for ids, samples, targets in batches:
            parts = for_training(samples, targets, spec.task)
            yield Batch(ids, *(map(pinned, parts) if spec.on_cuda else parts))


def _with_one_more(batches: Iterator[Batch], share: int, spec: LoadSpec) -> Iterator[Batch]:
    """Pads a rank's share, which is at most one sample short of the largest."""
    for batch in batches:
        if share := share - len(batch.ids):
            yield batch
            continue
        samples = [*zip(*batch, strict=True), (PADDING_ID, batch.samples[0], batch.targets[0])]
        for start in range(0, len(samples), spec.batch_size):
            yield batch_of(samples[start : start + spec.batch_size], spec.batch_form)


def _one_by_one(part: Any) -> list[Any]:
    """Takes a batch's samples or targets apart, into what a dataset would give."""
    if isinstance(part, dict):
        columns = map(_one_by_one, part.values())
        return [dict(zip(part, row, strict=True)) for row in zip(*columns, strict=True)]
    return part.tolist() if torch.is_tensor(part) and part.ndim == 1 else list(part)


def _spec_here(measured: LoadSpec, transform: Any, settings: dict[str, Any]) -> LoadSpec:
    spec = replace(
        measured, **settings, exported=True, saves_state=True, on_cuda=torch.cuda.is_available()
    )
    if spec.batch_size < 1 or spec.workers < 0:
        raise ValueError("batch_size must be at least 1, and workers at least 0.")
    if callable(transform):
        asked = spec.own_transform or TransformSpec(spec.transform)
        spec = replace(spec, own_transform=replace(asked, function=transform))
        if not spec.runs_function:
            raise Unsupported(f"a function cannot transform {spec.medium}")
    elif transform is not None:
        raise TypeError("transform must be a callable from a sample to a tensor.")
    elif spec.runs_own_function and not spec.train:
        raise Unsupported("your measured transform may be random; give one for validation")
    return spec if spec.train else replace(spec, seed=0)
