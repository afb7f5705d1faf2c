"""The ways in which a training loop may tell a DataLoader's dataset that a new epoch begins."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from loaderbench.diagnosis.inspection.parts import attributes, reachable

_ATTRIBUTES = ("epoch", "current_epoch", "_epoch")


def _parts_in_workers(loader: Any) -> Iterator[Any]:
    for root in (loader.dataset, loader.collate_fn):
        yield from (value for _name, value in reachable(root))


def epoch_setters(loader: Any) -> list[Callable[[int], object]]:
    """Finds each `set_epoch` that workers hold, also behind a Subset or in a transform."""
    setters = []
    for part in _parts_in_workers(loader):
        if callable(getattr(type(part), "set_epoch", None)):
            setters.append(part.set_epoch)
        else:
            names = (n for n in _ATTRIBUTES if type(getattr(part, "__dict__", {}).get(n)) is int)
            setters += [partial(setattr, part, name) for name in names]
    return setters


def unknown_epoch_hook(dataset: Any) -> str:
    """A method such as on_epoch_end, which we cannot call as the user's loop would."""
    for kind in {type(part) for _name, part in reachable(dataset)}:
        for name in dir(kind):
            is_hook = "epoch" in name or name in ("resample", "reshuffle")
            is_public = not name.startswith("_") and name != "set_epoch"
            if is_hook and is_public and callable(getattr(kind, name, None)):
                return name
    return ""


def epoch_values(dataset: Any) -> dict[str, float]:
    """The numbers in which a dataset may keep its epoch, by their names."""
    values = {}
    for name, part in reachable(dataset):
        has_setter = hasattr(type(part), "set_epoch")
        defaults = {key: getattr(type(part), key, None) for key in _ATTRIBUTES}
        for key, held in (defaults | attributes(part)).items():
            if (has_setter or key in _ATTRIBUTES) and (number := _number_in(held)) is not None:
                values[f"{name}.{key}"] = number
    return values


def _number_in(held: Any) -> float | None:
    """Also reads shared memory, where a dataset keeps its epoch for persistent workers."""
    kind = type(held)
    if kind.__name__ == "Tensor" and held.is_cpu and held.numel() == 1:
        return held.item()
    if kind.__module__ in ("multiprocessing.sharedctypes", "ctypes"):
        held = getattr(held, "value", None)
    return held if type(held) in (int, float) else None
