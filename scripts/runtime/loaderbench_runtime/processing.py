"""What each medium does to its stored samples: decoding, transforms and batching."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any, NamedTuple, Protocol

from loaderbench_runtime.batches import BatchForm
from loaderbench_runtime.decoding import Decoding

Steps = Sequence[Any]


@dataclass(frozen=True)
class TransformSpec:
    """A built-in transform, perhaps with other figures, or the user's own function."""

    like: str = ""
    changes: dict[str, Any] = field(default_factory=dict)
    function: Any = None  # FILE:NAME of what builds it; an exported loader gives it ready built


@dataclass(frozen=True)
class Function:
    """The user's own, as the last step."""

    function: Any  # as in TransformSpec


def own_function(steps: Steps) -> Any:
    return next((step.function for step in steps if isinstance(step, Function)), None)


class Work(NamedTuple):
    steps: Steps
    task: str
    decoder: str
    decoding: Decoding


class SampleWork(Protocol):
    def from_bytes(self, encoded: bytes, target: Any) -> tuple[Any, Any]: ...


class Processing(Protocol):
    """What a medium's PROCESSING offers. Its methods import what they need."""

    def steps(self, transform: TransformSpec, task: str = "labels", train: bool = True) -> Steps:
        """The steps of a transform. Without `train`, none is random."""

    def batch_form(self, steps: Steps, mixed_sizes: bool, task: str) -> BatchForm:
        return "stacked"

    def runs_function(self, steps: Steps) -> bool:
        """Whether the steps are Python, such as the user's own, whose results have no reference.

        The tuned work then gives tensors as the stock one does.
        """
        return bool(own_function(steps))

    def takes_shortcuts(self, steps: Steps) -> bool:
        """Whether the tuned work is the stock one, to be run with the shortcuts of `faster`."""
        return False

    def padding(self, steps: Steps) -> tuple[int, str] | None:
        """The length and the type that a batch gives the tuned work's arrays, if it pads them."""
        return None

    def length_of(self, extent: Sequence[int], steps: Steps) -> int:
        """The places that a sample fills in a batch, for a medium whose samples vary in that."""
        return 1

    def stock(self, work: Work) -> SampleWork:
        """The work as most training scripts do it. It gives tensors."""

    def tuned(self, work: Work) -> SampleWork:
        """The work at its fastest. It gives arrays with their channels last."""

    def for_training(self, samples: Any, targets: Any, task: str) -> tuple[Any, Any]:
        """A batch's samples and targets in the form that models take."""


def processing_of(medium: str) -> Processing:
    return import_module(f"{__package__}.{medium}.processing").PROCESSING


def with_changes(steps: Steps, changes: dict[str, Any]) -> tuple[Any, ...]:
    """Applies the user's figures to a transform. Only its first step has any."""
    return (replace(steps[0], **changes), *steps[1:]) if changes else tuple(steps)
