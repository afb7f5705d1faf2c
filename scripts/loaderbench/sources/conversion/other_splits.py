"""Finds the splits that belong with a held-out one, whose class indices and range it must share."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.sources.detection import list_source
from loaderbench.sources.listing import Listing
from loaderbench.sources.splits import (
    HELD_OUT,
    OTHER,
    TRAIN,
    counterparts,
    split_mentioned,
    split_named,
)


def training_split(spec: DatasetSpec, listing: Listing) -> Listing | None:
    """The training split's listing, or None if this is that split or none can be found."""
    return _listing_of(TRAIN, spec, listing) if _is_held_out(spec, listing) else None


def held_out_splits(spec: DatasetSpec, listing: Listing) -> list[Listing]:
    return [found for split in HELD_OUT if (found := _listing_of(split, spec, listing))]


def _is_held_out(spec: DatasetSpec, listing: Listing) -> bool:
    named = (split_mentioned(path.name) for path in _paths(spec).values())
    return not {listing.split, *named}.isdisjoint((*HELD_OUT, OTHER))


def _listing_of(split: str, spec: DatasetSpec, listing: Listing) -> Listing | None:
    for candidate in _candidates(split, spec):
        with suppress(UserError):
            found = list_source(candidate)
            is_beside = (candidate.source, candidate.labels) not in _own_places(spec)
            if found.task == listing.task and (is_beside or found.split == split):
                return found
    return None


def _candidates(split: str, spec: DatasetSpec) -> Iterator[DatasetSpec]:
    """The split may lie beside the source, as data/train does beside data/val, or inside it."""
    moved = {}
    for key, path in _paths(spec).items():
        if sibling := _sibling(path, split):
            moved[key] = str(sibling)
    if moved:
        source, labels = moved.get("source", spec.source), moved.get("labels", spec.labels)
        yield replace(spec, source=source, labels=labels, split=None)
    yield replace(spec, split=split)
    if spec.labels:  # they may be those of this split alone, as ImageNet's are
        yield replace(spec, split=split, labels=None)
        if "source" in moved:
            yield replace(spec, source=moved["source"], labels=None, split=None)


def _own_places(spec: DatasetSpec) -> set[tuple[str | None, str | None]]:
    return {(spec.source, spec.labels), (spec.source, None)}


def _paths(spec: DatasetSpec) -> dict[str, Path]:
    given = {"source": spec.source, "labels": spec.labels}
    return {key: Path(path) for key, path in given.items() if path and os.path.isabs(path)}


def _sibling(path: Path, split: str) -> Path | None:
    """The path's counterpart for another split, such as data/train/images for data/val/images."""
    for part in (path, path.parent):
        if split_mentioned(part.name) if part == path else split_named(part.name):
            with suppress(OSError):
                for name, its_split in counterparts(part.name, os.listdir(part.parent)).items():
                    if its_split == split:
                        return part.with_name(name) / path.relative_to(part)
    return None
