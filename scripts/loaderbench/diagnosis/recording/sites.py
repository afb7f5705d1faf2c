"""Notes where each DataLoader is built. One that a framework rebuilds keeps its site."""

import linecache
import os
import re
import sys
import traceback
from collections.abc import Sized
from contextlib import suppress
from functools import wraps
from itertools import count
from types import FrameType
from typing import Any, NamedTuple
from weakref import WeakSet

from torch.utils.data import DataLoader, IterableDataset

from loaderbench.diagnosis.events import FRAMEWORKS, Site
from loaderbench.diagnosis.inspection.blame import is_ours, is_users
from loaderbench.diagnosis.inspection.parts import attributes
from loaderbench.diagnosis.inspection.stored import StoredSamples

_ATTRIBUTE = "_loaderbench_site"  # a plain tuple, so that a pickled loader loads without us
_VALIDATION = re.compile(r"(?<![a-z])(val|valid|validation|eval|test|dev)(?![a-z])", re.IGNORECASE)
_serials = count()
_built: WeakSet[Any] = WeakSet()
_MOST_DATASETS = 64  # that are told apart at one site, so that memory stays bounded
_data_by_place: dict[Any, dict[int, int]] = {}
_data_by_serial: dict[int, int] = {}


class Building(NamedTuple):
    serial: int
    lines: tuple[str, ...]
    builder: str
    is_named_validation: bool
    is_under_framework: bool  # which shares it out among ranks, and calls set_epoch
    framework: str
    is_dispatched: bool = False  # Accelerate reads it on one rank, and deals its batches out


def note_sites() -> None:
    """Hooks the setting of `dataset`, since not every subclass calls DataLoader.__init__."""
    set_attribute = DataLoader.__setattr__

    @wraps(set_attribute)
    def noting(loader: Any, name: str, value: Any) -> None:
        set_attribute(loader, name, value)
        if name == "dataset" and _ATTRIBUTE not in vars(loader):
            with suppress(Exception):
                vars(loader)[_ATTRIBUTE] = tuple(_building_here(loader))
                _built.add(loader)

    DataLoader.__setattr__ = noting


def building_of(loader: Any) -> Building:
    return Building(*vars(loader).get(_ATTRIBUTE) or _building_here(loader))


def site_of(loader: Any) -> Site:
    own = building_of(loader)
    is_sized = isinstance(loader.dataset, Sized) and not isinstance(loader.dataset, IterableDataset)
    if own.builder:  # the Trainer keeps each loader that it builds, with a new copy of the dataset
        return Site(
            own.lines,
            own.builder,
            len(loader.dataset) if is_sized else 0,
            own.is_named_validation,
            framework=own.framework,
        )
    earlier = {
        (id(other.dataset), id(other.sampler) if other.dataset is loader.dataset else 0)
        for other, its in ((each, building_of(each)) for each in list(_built))
        if its.serial < own.serial
        and its[1:3] == own[1:3]
        and (other.dataset is not loader.dataset or _has_other_indices(loader, other))
    }
    # Those of an earlier fold are gone by now, and only their data tells them from this one.
    if is_sized and own.serial not in _data_by_serial:
        _data_by_serial[own.serial] = _number_of_its_data(loader.dataset, (own.lines, len(earlier)))
    number = _MOST_DATASETS * len(earlier) + _data_by_serial.get(own.serial, 0)
    return Site(own.lines, own.builder, number, own.is_named_validation, framework=own.framework)


def _number_of_its_data(dataset: Any, place: Any) -> int:
    known, identity = (
        _data_by_place.setdefault(place, {}),
        StoredSamples(dataset).identity(len(dataset)),
    )
    if len(known) < _MOST_DATASETS:
        known.setdefault(identity, len(known))
    return known.get(identity, _MOST_DATASETS - 1)


def built_loaders() -> list[Any]:
    """Those that are alive, in the order of their building, each as it was last rebuilt."""
    loaders = sorted(_built, key=lambda each: building_of(each).is_under_framework)
    latest = {building_of(each).serial: each for each in loaders}
    return [latest[serial] for serial in sorted(latest)]


def _has_other_indices(loader: Any, other: Any) -> bool:
    """Whether two loaders on one dataset differ, as those of a split by samplers do."""
    samplers = loader.sampler, other.sampler
    indices = [e if type(e) in (list, range) else attributes(e).get("indices") for e in samplers]
    return type(loader.sampler) is not type(other.sampler) or indices[0] is not indices[1]


def _building_here(loader: Any) -> Building:
    frames = [frame for frame, _line in traceback.walk_stack(sys._getframe())]
    frames = [each for each in frames if not is_ours(each.f_code.co_filename)]
    first = next((n for n, each in enumerate(frames) if is_users(each.f_code.co_filename)), None)
    builder = ""
    for frame in frames[:first]:
        given = frame.f_locals.get("dataloader")  # its name in Lightning and in Accelerate
        given = attributes(given).get("base_dataloader", given)
        if given is not loader and (original := attributes(given).get(_ATTRIBUTE)):
            kinds = {type(each.f_locals.get("self")).__name__ for each in frames[:first]}
            is_dispatched = "DataLoaderDispatcher" in kinds
            return Building(*original)._replace(
                is_under_framework=True, is_dispatched=is_dispatched
            )
        if re.fullmatch(r"get_\w+_dataloader", frame.f_code.co_name):  # the Trainer's
            builder = frame.f_code.co_name
    users = [each for each in frames if is_users(each.f_code.co_filename)]
    users = users or [each for each in frames if "/torch/" not in each.f_code.co_filename][1:4]
    words = [builder, *(each.f_code.co_name for each in users[:1]), *map(_source, users[:2])]
    is_named = bool(_VALIDATION.search(" ".join(words))) and "train" not in words[-1].lower()
    is_in_lightning = first is not None and _is_lightning_module(frames[first].f_locals.get("self"))
    packages = (str(each.f_globals.get("__name__")).partition(".")[0] for each in frames)
    framework = next((each for each in packages if each in FRAMEWORKS), "")
    lines = tuple(map(line_of, users))
    return Building(next(_serials), lines, builder, is_named, is_in_lightning, framework)


def _is_lightning_module(holder: Any) -> bool:
    return any(kind.__name__ == "DataHooks" for kind in type(holder).__mro__)


def _source(frame: FrameType) -> str:
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno)


def line_of(frame: FrameType) -> str:
    return f"{os.path.abspath(frame.f_code.co_filename)}:{frame.f_lineno}"
