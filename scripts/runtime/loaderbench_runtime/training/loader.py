"""What an exported loader's `build` returns: an adapter, held to what a training loop needs."""

import copy
import json
import math
import os
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any

import torch
from torch import distributed

from loaderbench_runtime.adapters import loader_name, saves_state
from loaderbench_runtime.batches import Batch, has_class
from loaderbench_runtime.decoding import Tokenization
from loaderbench_runtime.errors import Unsupported
from loaderbench_runtime.location import Location
from loaderbench_runtime.processing import TransformSpec
from loaderbench_runtime.spec import LoadSpec
from loaderbench_runtime.training.converted import (
    NAMES,
    check_meaning,
    description_at,
    locate,
    read_file,
)
from loaderbench_runtime.training.even_batches import EpochLengthError, SampleBuffer, even_batches
from loaderbench_runtime.training.position import EpochPosition, checked_position, settings_of
from loaderbench_runtime.training.randomness import Randomness, seed_from


@dataclass(kw_only=True)
class Measured:
    adapter: str  # the name of its module, which is imported only once telemetry is settled
    telemetry: str  # what its library sends, if that cannot be turned off
    format: str
    keeps: list[str]  # these three are of the adapter's declaration
    resumes_with_other: list[str]
    reuses_buffers: bool
    refuses: dict[str, str]  # why, for any of "ranks", "buckets" and "other transforms"
    location: Location
    spec: LoadSpec
    classes: list[str]
    selected: int  # the samples that pass the spec's class filter
    short_side: int | None
    is_subset: bool
    is_synthetic: bool
    tokenization: Tokenization | None


class TrainingLoader:
    def __init__(
        self,
        measured: Measured,
        url: Any,
        transform: Any,
        endpoint: str | None = None,
        region: str | None = None,
        allow_telemetry: bool = False,
        **settings: Any,
    ) -> None:
        if measured.telemetry and not allow_telemetry:
            raise Unsupported(
                f"{measured.telemetry}. To accept that, call build(..., allow_telemetry=True)."
            )
        self._module = import_module(measured.adapter)
        self._measured, self._spec = measured, _spec_here(measured.spec, transform, settings)
        self._location, self._count = measured.location, measured.selected
        self.classes = list(measured.classes)
        if url is not None and str(url) != measured.location.url:
            self._open(locate(str(url), endpoint, region))
        elif measured.is_subset:
            warnings.warn(
                f"This loader reads only the benchmark's subset of {self._count:,} samples. To "
                "train, give build() the url of a dataset from `loaderbench convert`.",
                stacklevel=3,
            )
        spec = self._spec
        if self._count < spec.ranks:
            raise ValueError(f"{self._count} samples cannot be shared by {spec.ranks} ranks.")
        uses = {
            "ranks": spec.ranks > 1,
            "buckets": self._location.on_s3,
            "other transforms": transform is not None or not spec.train,
        }
        for use, why in measured.refuses.items():
            if uses[use]:
                raise Unsupported(f"This loader refuses {use}. {why}.")
        self._shares = [
            len(range(0 if spec.train else rank, self._count, spec.ranks))
            for rank in range(spec.ranks)
        ]
        exchanges = spec.ranks > 1 and "even_ranks" not in measured.keeps
        self._group = distributed.new_group(backend="gloo") if exchanges else None
        self._adapter = self._build(spec.seed)
        self._position = EpochPosition(settings=settings_of(spec, self._count))
        self._restored: EpochPosition | None = None
        self._has_begun = self._has_had_a_state = False
        if spec.train and saves_state(self._adapter):  # so that `hasattr` tells the truth
            self.state_dict, self.load_state_dict = self._save, self._restore

    def _open(self, location: Location) -> None:
        found = description_at(location, self._measured.format)
        if found["medium"] != self._spec.medium:
            raise ValueError(f"{location.url} has {found['medium']}, not {self._spec.medium}.")
        if found["length"] and found["length"] != (length := self._spec.steps[0].length):
            raise ValueError(
                f"{location.url} has sequences of {found['length']}. "
                f"Convert with --length {length}."
            )
        if not self._measured.is_synthetic:
            check_meaning(found, location.url, self._measured.tokenization, self._spec.decoding)
        if found["short_side"] != (side := self._measured.short_side):
            warnings.warn(
                f"This loader was measured with short_side {side or 'original'}, and "
                f"{location.url} has {found['short_side'] or 'original'}, so its rate will differ.",
                stacklevel=4,
            )
        wanted = [self.classes[each] for each in self._spec.classes or []]
        if absent := set(wanted) - set(found["classes"]):
            raise ValueError(f"This loader selects classes that {location.url} lacks: {absent}")
        self._location, self._count, self.classes = location, found["samples"], found["classes"]
        indices = [found["classes"].index(name) for name in wanted] or None
        facts: Any = {key: found[key] for key in ("samples", "task", "mixed_sizes", "decoding")}
        self._spec = replace(self._spec, classes=indices, **facts)
        if indices:
            targets = (
                json.loads(line)["target"] for line in read_file(location, NAMES).splitlines()
            )
            self._count = sum(has_class(each, found["task"], indices) for each in targets)

    def _build(self, seed: int) -> Any:
        adapter, spec = self._module, replace(self._spec, seed=seed)
        with Randomness(seed_from(seed, spec.rank)).in_use():
            return getattr(adapter, loader_name(spec.recipe, vars(adapter)))(self._location, spec)

    def __len__(self) -> int:
        """The number of this rank's batches in an epoch."""
        return math.ceil(self._shares[self._spec.rank] / self._spec.batch_size)

    def __iter__(self) -> Iterator[Batch]:
        raise TypeError("Iterate over loader.epoch(n), so that a restart goes on with epoch n.")

    def epoch(self, index: int = 0) -> Iterator[Batch]:
        """Yields batches of ids, samples and targets, in an order that the seed and `index`
        decide.
        """
        spec, restored = self._spec, self._take_restored(index)
        shares, left = self._shares, self._count
        if restored:
            left = restored.left or 0
            shares = [math.ceil(left / spec.ranks)] * spec.ranks
        position = self._position = restored or EpochPosition(
            settings=self._position.settings, epoch=index
        )
        if not left:
            return
        delivered = self._delivered(index if spec.train else 0, position.adapter)
        self._buffer = SampleBuffer(delivered, spec.batch_form, position.held)
        for_training = spec.processing.for_training
        to_come = shares[spec.rank]
        try:
            for ids, samples, targets in even_batches(
                self._buffer, shares, spec.rank, spec.batch_size, sum(shares) - left, self._group
            ):
                position.left, position.adapter = (
                    (left := max(0, left - len(ids) * spec.ranks)),
                    None,
                )
                to_come -= len(ids)
                batch = Batch(torch.tensor(ids), *for_training(samples, targets, spec.task))
                yield Batch(*map(_pinned, batch)) if spec.on_cuda else batch
                if (
                    self._position is not position
                ):  # both would draw from one iterator of the library
                    if not to_come:
                        return
                    raise RuntimeError(
                        f"Epoch {index} cannot go on, since this loader has begun another epoch or "
                        "loaded a state meanwhile. To look at other batches, build a second loader."
                    )
        except EpochLengthError:
            if not restored:
                raise
            fault = f"ends {left:,} samples early" if left else "leaves some out for repeats"
            warnings.warn(
                f"The library did not resume exactly: epoch {index} {fault}.", stacklevel=2
            )
            position.left = 0

    def _save(self) -> dict[str, Any]:
        """The position of this rank after the last batch that it gave."""
        position = self._position
        if position.left and position.adapter is None:
            held = [(n, sample.to("cpu", copy=True), t) for n, sample, t in self._buffer.samples]
            position = replace(position, held=held, adapter=self._adapter.state_dict())
        elif not position.left:
            position = replace(position, held=[], adapter=None)
        return copy.deepcopy(vars(position))

    def _restore(self, state: dict[str, Any]) -> None:
        """Loads a state. `epoch(state["epoch"])` then gives the rest of that epoch."""
        measured, settings = self._measured, self._position.settings
        may_change = set(measured.resumes_with_other)
        if "ranks" in may_change and "even_ranks" in measured.keeps:
            may_change.add("rank")
        else:  # what the ranks have sent each other is in their own states
            may_change.discard("ranks")
        position = checked_position(copy.deepcopy(state), settings, may_change)
        self._position = self._restored = replace(position, settings=settings)

    def _take_restored(self, index: int) -> EpochPosition | None:
        position = self._restored
        if (
            position
            and position.left is not None
            and index not in (position.epoch, position.epoch + (not position.left))
        ):
            raise ValueError(
                f"The loaded state is from epoch {position.epoch}, so go on with that."
            )
        self._restored = None
        return (
            position if position and position.left is not None and index == position.epoch else None
        )

    def _delivered(self, index: int, state: Any) -> Iterator[Batch]:
        seed, randomness = (
            self._spec.seed,
            Randomness(seed_from(self._spec.seed, index, self._spec.rank)),
        )
        if "epoch_order" not in self._measured.keeps:  # its order follows from its seed alone
            self._adapter, index = self._build(seed_from(seed, index)), 0
        elif self._has_had_a_state or (state is not None and self._has_begun):
            self._adapter = None  # Mosaic, for one, applies a state to every epoch up to its own
            self._adapter = self._build(seed)
        self._has_begun, self._has_had_a_state = True, state is not None
        with randomness.in_use():
            if state is not None:
                self._adapter.load_state_dict(state)
            batches = iter(self._adapter.epoch(index))
        while True:
            with randomness.in_use():
                if (batch := next(batches, None)) is None:
                    return
            ids, samples, targets = batch
            samples = samples.clone() if self._measured.reuses_buffers else samples
            yield Batch(_as_list(ids), samples, _as_list(targets))


def _spec_here(measured: LoadSpec, transform: Any, settings: dict[str, Any]) -> LoadSpec:
    spec = replace(
        measured, **settings, exported=True, saves_state=True, on_cuda=torch.cuda.is_available()
    )
    if spec.batch_size < 1 or spec.workers < 0:
        raise ValueError("batch_size must be at least 1, and workers at least 0.")
    if distributed.is_available() and distributed.is_initialized():
        spec = replace(spec, ranks=distributed.get_world_size(), rank=distributed.get_rank())
    elif int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise RuntimeError(
            "Call init_process_group before build(), or all ranks get the same data."
        )
    if callable(transform):
        spec = replace(spec, own_transform=TransformSpec(function=transform))
    elif transform is not None:
        raise TypeError("transform must be a callable from a PIL image to a tensor.")
    elif spec.runs_own_function and not spec.train:
        raise Unsupported("your measured transform may be random; give one for validation")
    return spec if spec.train else replace(spec, seed=0)


def _as_list(values: Any) -> list[Any]:
    return values.tolist() if hasattr(values, "tolist") else list(values)


def _pinned(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _pinned(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_pinned, value))
    return value.pin_memory() if torch.is_tensor(value) and not value.is_cuda else value
