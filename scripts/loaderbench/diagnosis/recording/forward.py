"""Catches the next forward pass of a model that trains, and leaves no hook in torch or the model.

A hook would be pickled with the model, and would make a compiled one compile anew.
"""

import inspect
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from types import FrameType
from typing import Any, NamedTuple

import torch

from loaderbench.diagnosis import counts

_MOST_CALLS = 200_000  # after which it gives up, since each is slowed


class Forward(NamedTuple):
    caller: FrameType | None
    model: Any  # None for a compiled function
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]


class ForwardCatcher:
    def __init__(self, caught: Callable[[Forward], None]) -> None:
        self._caught, self._calls = caught, 0

    def arm(self) -> None:
        if sys.getprofile() is None:
            self._calls = 0
            sys.setprofile(self._hear)

    def disarm(self) -> None:
        if sys.getprofile() == self._hear:
            sys.setprofile(None)

    def _hear(self, frame: FrameType, event: str, _argument: Any) -> None:
        self._calls += 1
        if self._calls > _MOST_CALLS:
            self.disarm()
        elif event == "call" and frame.f_code.co_name in _ENTRIES and _is_a_forward(frame):
            self.disarm()
            held = frame.f_locals
            model = held.get("self") if isinstance(held.get("self"), torch.nn.Module) else None
            self._caught(Forward(frame.f_back, model, held.get("args", ()), held.get("kwargs", {})))


_OF_MODULES = ("_wrapped_call_impl", "_call_impl")
_ENTRIES = (*_OF_MODULES, "compile_wrapper", "_fn")


def _is_a_forward(frame: FrameType) -> bool:
    if frame.f_code.co_name in _OF_MODULES:
        model = frame.f_locals.get("self")
        is_module = isinstance(model, torch.nn.Module) and torch.is_grad_enabled()
        return is_module and any(each.requires_grad for each in model.parameters())  # type: ignore[union-attr]
    # No frame may be heard inside compiled code. torch also uses such a wrapper for its own calls.
    is_torchs_own = frame.f_back and "/torch/" in frame.f_back.f_code.co_filename
    return "/_dynamo/eval_frame.py" in frame.f_code.co_filename and not (
        is_torchs_own and frame.f_code.co_name == "_fn"
    )


def use_of_labels(forward: Forward) -> dict[str, int]:
    """Whether the model computes its own loss from `labels`, and shifts them for that."""
    if forward.model is None or forward.keywords.get("labels") is None:
        return {}
    shifts = False
    for kind in {type(each) for each in islice(forward.model.modules(), 4)}:  # wrappers come first
        with suppress(OSError, TypeError):
            source = inspect.getsource(kind.forward)
            is_causal = re.search("CausalLM|LMHead|ConditionalGeneration", kind.__name__)
            shifts |= bool(
                counts.SHIFTING.search(source) or (is_causal and "loss_function(" in source)
            )
    shifts &= "shift_labels" not in forward.keywords
    return {counts.MODEL_TAKES_LABELS: 1, counts.MODEL_SHIFTS: shifts}
