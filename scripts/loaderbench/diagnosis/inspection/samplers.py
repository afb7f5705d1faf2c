"""What a DataLoader's samplers promise, as far as their classes are known."""

import re
from collections.abc import Iterator
from typing import Any

from torch.utils.data import IterableDataset

from loaderbench.diagnosis.events import Sampling
from loaderbench.diagnosis.inspection.parts import attributes

_LIBRARIES = {"torch", "torchdata", "accelerate", "timm", "transformers", "lightning"}
_LIBRARIES |= {"lightning_fabric", "pytorch_lightning"}
_EACH_ONCE = {
    *("BatchSampler", "SequentialSampler", "RandomSampler", "DistributedSampler"),
    *("StatefulDistributedSampler", "BatchSamplerShard", "SeedableRandomSampler"),
    *("OrderedDistributedSampler", "LengthGroupedSampler", "_RepeatSampler"),
    *("DistributedSamplerWrapper", "_DatasetSamplerWrapper"),
}
_SKIPPING = re.compile(r"skip(_batches)?|start_(index|idx|iter|step|batch)|consumed_samples")
_DRAWING = "(?i)rand|shuffle|perm|choice|multinomial|sample$"


def sampling_of(loader: Any) -> Sampling:
    found = Sampling()
    if isinstance(loader.dataset, IterableDataset):
        found = Sampling("stream", batch_size=loader.batch_size or 1, drops_last=loader.drop_last)
        found.is_split_by_accelerate = type(loader.dataset).__name__ == "IterableDatasetShard"
        return found
    is_shuffled = False
    for sampler in _chain(loader):
        name, held = type(sampler).__name__, attributes(sampler)
        draws_some = held.get("replacement") or held.get("_num_samples")
        if not _is_of_a_library(sampler):
            found.kind = "own"
            found.lists_its_indices |= any(re.search("indices|drop_n", key) for key in held)
            if is_shuffled:
                names = " ".join(
                    getattr(type(sampler).__iter__, "__code__", _chain.__code__).co_names
                )
                found.reshuffled, found.has_fixed_order = name, not re.search(_DRAWING, names)
            found.has_own_batching |= sampler is loader.batch_sampler
        elif found.kind == "once" and (name not in _EACH_ONCE or draws_some):
            found.kind = "choice"
        found.is_random |= "Random" in name or held.get("shuffle") is True or "generator" in held
        is_shuffled |= name == "DistributedSamplerWrapper" and held.get("shuffle") is True
        skips = [v for key, v in held.items() if _SKIPPING.fullmatch(key) and type(v) is int]
        found.skipped = max([found.skipped, *skips])
        found.has_set_epoch |= hasattr(type(sampler), "set_epoch")
        found.drops_last |= held.get("drop_last") is True
        found.can_drop_padding |= name == "BatchSamplerShard"
        if type(size := held.get("batch_size")) is int:
            found.batch_size = size
        replicas = held.get("num_replicas", held.get("num_processes"))
        replica = held.get("rank", held.get("process_index"))
        if type(replicas) is int and type(replica) is int and replicas > 1:
            found.sharers += 1
            found.replicas, found.replica = replicas, replica
    return found


def known_length(loader: Any) -> int | None:
    """The batches in an epoch. A user's own __len__ is not asked, since it may draw or shuffle."""
    if isinstance(loader.dataset, IterableDataset) or sampling_of(loader).kind == "own":
        return None
    return next((len(each) for each in _chain(loader) if hasattr(type(each), "__len__")), None)


def _is_of_a_library(sampler: Any) -> bool:
    kind = type(sampler)
    return kind.__module__.partition(".")[0] in _LIBRARIES or kind.__name__ == "_RepeatSampler"


def _chain(loader: Any) -> Iterator[Any]:
    """The samplers, from the outermost."""
    sampler = loader.sampler if loader.batch_sampler is None else loader.batch_sampler
    for _depth in range(8):
        yield sampler
        held = attributes(sampler)
        inner = [held.get(name) for name in ("batch_sampler", "sampler", "_sampler")]
        if type(sampler).__name__.endswith("DistributedSamplerWrapper"):  # Lightning's
            inner.append(held.get("dataset"))
        if (sampler := next((each for each in inner if each is not None), None)) is None:
            return
