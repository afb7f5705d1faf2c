"""Copies a loader with another dataset in it, whichever class and wrappers it has."""

from typing import Any

from torch.utils.data import DataLoader


def loader_in(given: Any) -> Any:
    """The DataLoader that was given, or that begins a pipeline such as WebDataset's WebLoader."""
    if isinstance(given, DataLoader):
        return given
    stages = getattr(given, "pipeline", None)
    first = stages[0] if isinstance(stages, list) and stages else None
    return first if isinstance(first, DataLoader) else None


def with_dataset(loader: Any, old: Any, new: Any) -> Any:
    """A shallow copy. It is not built anew, since a subclass may take any arguments."""

    def replaced(value: Any) -> Any:
        if value is old:
            return new
        if isinstance(value, DataLoader):  # Accelerate's loader holds another
            return with_dataset(value, old, new)
        # Lightning keeps the arguments, from which it builds the loader again for each rank.
        if type(value) is dict:
            return {key: new if each is old else each for key, each in value.items()}
        if (
            type(value) in (list, tuple)
            and value
            and (value[0] is old or isinstance(value[0], DataLoader))
        ):
            return type(value)([replaced(value[0]), *value[1:]])
        return value

    made: Any = object.__new__(type(loader))
    vars(made).update({name: replaced(value) for name, value in vars(loader).items()})
    if "_iterator" in vars(made):  # whose persistent workers have the old dataset
        vars(made)["_iterator"] = None
    return made
