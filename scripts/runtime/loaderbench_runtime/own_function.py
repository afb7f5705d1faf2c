"""Calls the user's transform, and names it in whatever goes wrong there."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from loaderbench_runtime.users_code import built_by


class YourTransformError(Exception):
    """An error in the user's transform. Its name shows that the loader is not to blame."""


@contextmanager
def blaming_the_transform() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise YourTransformError(f"{type(error).__name__}: {error}") from error


def ready(function: Any) -> Any:
    """The user's function. Callers keep its address, so that a spawned worker builds its own."""
    with blaming_the_transform():
        return built_by(function) if isinstance(function, str) else function


def as_plain_tensor(made: Any) -> torch.Tensor:
    if not isinstance(made, torch.Tensor):
        raise TypeError(f"it must return a tensor, and gave a {type(made).__name__}")
    return made.detach().as_subclass(torch.Tensor)


def applied(function: Any, sample: Any) -> torch.Tensor:
    call = ready(function)
    with blaming_the_transform():
        return as_plain_tensor(call(sample))
