"""Copies a loader with another dataset in it, whichever class and wrappers it has."""

from collections.abc import Callable, Iterator
from typing import Any

from torch.utils.data import DataLoader, IterableDataset

_DEEPEST = 4  # as in a wrapper around a list of wrappers around loaders
_MOST_PARTS = 64  # a longer list holds samples, and no loaders


class CannotTakeEffectError(Exception):
    pass


def with_datasets(given: Any, sped_up: Callable[[Any], Any], depth: int = 0) -> Any:
    """A shallow copy whose DataLoaders have other datasets, or `given` if it holds none.

    It is not built anew, since a subclass or a wrapper may take any arguments.
    """
    kind = type(given)
    if depth > _DEEPEST:
        return given
    if kind in (list, tuple, dict):
        if len(given) > _MOST_PARTS:
            return given
        return _with_parts(given, lambda each: with_datasets(each, sped_up, depth + 1))
    if issubclass(kind, DataLoader) and "dataset" in vars(given):
        _require_unstarted(given)
        old = vars(given)["dataset"]
        new = sped_up(old)

        def replaced(value: Any) -> Any:
            # Lightning keeps the arguments, from which it builds the loader again for each rank.
            if type(value) in (tuple, dict):
                return _with_parts(value, lambda each: new if each is old else each)
            if issubclass(type(value), DataLoader):  # a subclass that only passes batches on
                return with_datasets(value, sped_up, depth + 1)
            return new if value is old else value

        return _copy(given, _with_parts(vars(given), replaced))
    if not _may_be_wrapper(kind):
        return given
    attributes = _with_parts(vars(given), lambda each: with_datasets(each, sped_up, depth + 1))
    if attributes is vars(given):
        return given
    _require_unstarted(given)
    return _copy(given, attributes)


def _may_be_wrapper(kind: Any) -> bool:
    """Whether it gives batches in turn, as timm's PrefetchLoader or WebDataset's WebLoader does."""
    is_indexed = hasattr(kind, "__getitem__") and not issubclass(kind, IterableDataset | DataLoader)
    return hasattr(kind, "__iter__") and bool(kind.__dictoffset__) and not is_indexed


def _with_parts(whole: Any, replaced: Callable[[Any], Any]) -> Any:
    old = list(whole.values() if type(whole) is dict else whole)
    new = list(map(replaced, old))
    if all(one is other for one, other in zip(old, new, strict=True)):
        return whole
    return dict(zip(whole, new, strict=True)) if type(whole) is dict else type(whole)(new)


def _require_unstarted(loader: Any) -> None:
    """Starting it again would repeat samples, and lose what its workers remember."""
    name = type(loader).__name__
    if any(issubclass(type(each), Iterator) for each in vars(loader).values()):
        raise CannotTakeEffectError(
            f"this {name} has started already. Build it on faster(dataset) instead"
        )
    if hasattr(type(loader), "__del__"):  # which a copy would run a second time
        raise CannotTakeEffectError(
            f"a {name} cannot be copied. Build it on faster(dataset) instead"
        )


def _copy(original: Any, attributes: dict[str, Any]) -> Any:
    made = object.__new__(type(original))
    vars(made).update(attributes)
    return made
