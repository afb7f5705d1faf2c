"""What a dataset is made of, as far as detectors ask. None of the user's code is run."""

import re
from contextlib import suppress
from itertools import takewhile
from typing import Any

from torch.utils.data import IterableDataset

from loaderbench.diagnosis.events import DatasetFacts
from loaderbench.diagnosis.inspection.epoch_hooks import unknown_epoch_hook
from loaderbench.diagnosis.inspection.parts import attributes, reachable, unwrapped
from loaderbench.diagnosis.inspection.stored import StoredSamples, length_of

_LONG_LIST, _MOST_CLASSES = 100_000, 100_000
_RANDOM_STEP = re.compile("Rand|ColorJitter|AutoAugment|TrivialAugment|AugMix")
_RANK_COUNTS = ("ranks", "world_size", "num_replicas", "num_processes", "num_ranks", "num_gpus")


def dataset_facts(dataset: Any) -> DatasetFacts:
    facts = DatasetFacts(epoch_hook=unknown_epoch_hook(dataset))
    facts.is_faster = unwrapped(dataset) is not dataset
    facts.is_cached = facts.is_faster and bool(dataset._faster_shortcuts.store)
    if not isinstance(dataset, IterableDataset) and (length := length_of(dataset)) is not None:
        facts.length, facts.identity = length, StoredSamples(dataset).identity(length)
        facts.base = id(StoredSamples(dataset).resolved(0)[0]) if length else 0
    for name, part in reachable(dataset):
        facts.classes = facts.classes or _classes_in(name.rpartition(".")[2], part)
        if type(part) in (list, dict) and len(part) >= _LONG_LIST:
            facts.long_list = facts.long_list or name
        if _is_random(part):
            facts.random_steps.append(type(part).__name__)
        facts.libraries.add(library := str(type(part).__module__).partition(".")[0])
        steps: Any = attributes(part).get("transforms")
        if type(steps) in (list, tuple) and not facts.fixed_steps:
            fixed = takewhile(lambda each: not _is_random(each), steps[:64])
            facts.fixed_steps = [type(each).__name__ for each in fixed]
        _note_pipeline(facts, name, part, library)
        facts.own_share = facts.own_share or _own_share_of(name, part)
        if library == "datasets" and isinstance(part, IterableDataset):
            facts.shards = facts.shards or part.num_shards
        elif library == "webdataset" and type(attributes(part).get("urls")) is list:
            facts.shards = facts.shards or len(part.urls)
    return facts


def _note_pipeline(facts: DatasetFacts, name: str, part: Any, library: str) -> None:
    if library == "albumentations" and type(part).__name__ == "Compose":
        facts.pipeline = facts.pipeline or name
    if type(part).__name__ == "Normalize":
        with suppress(TypeError, KeyError, ValueError, RuntimeError):
            means, deviations = ([*map(float, attributes(part)[key])] for key in ("mean", "std"))
            facts.normalisation = (
                (means, deviations) if len(means) == len(deviations) == 3 else None
            )


def _own_share_of(name: str, part: Any) -> str:
    """An attribute which says that a stream shares itself out among several ranks."""
    if type(part).__module__.startswith("accelerate."):
        return ""
    held = attributes(part).items()
    counts = (
        f"`{name}.{k}` is {v}" for k, v in held if k in _RANK_COUNTS and type(v) is int and v > 1
    )
    return next(counts, "")


def _is_random(step: Any) -> bool:
    """By its name, or by a chance that it has, as albumentations' steps do."""
    chance = attributes(step).get("p", attributes(step).get("prob"))
    chance = chance if type(chance) in (int, float) else None
    is_named = _RANDOM_STEP.match(type(step).__name__)
    return callable(step) and chance != 0 and bool(is_named or (chance and chance < 1))


def _classes_in(name: str, part: Any) -> dict[str, int]:
    if type(part).__name__ == "ClassLabel":  # Hugging Face's
        name, part = "classes", part.names
    if type(part) not in (list, dict) or len(part) > _MOST_CLASSES:
        return {}
    if type(part) is list:
        is_named = name.lstrip("_") in ("classes", "class_names", "label_names", "categories")
        part = {each: n for n, each in enumerate(part) if type(each) is str} if is_named else {}
    elif not any(word in name for word in ("class", "label", "categor")):
        return {}
    is_numbering = all(type(k) is str and type(v) is int for k, v in part.items())
    return dict(part) if is_numbering and sorted(part.values()) == [*range(len(part))] else {}
