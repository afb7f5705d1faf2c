"""What a loader is asked to deliver."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from loaderbench_runtime.batches import BatchForm, has_class
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.processing import Processing, Steps, TransformSpec, Work, processing_of

DEFAULT_MEDIUM = "images"
SHUFFLE_BUFFER, SHUFFLE_BYTES = 1000, 256 * 2**20  # the most that a stream's worker holds back


def bounded_buffer(samples: int, sample_bytes: float) -> int:
    return max(2, min(samples, int(SHUFFLE_BYTES / max(1, sample_bytes))))


@dataclass(frozen=True)
class LoadSpec:
    recipe: str
    transform: str  # the name of its `steps`
    batch_size: int
    workers: int
    seed: int
    samples: int  # stored, whatever `classes` selects
    task: str  # labels | captions | boxes | masks | labelled tokens
    mixed_sizes: bool
    classes: Sequence[int] | None = None  # class indices to select, or None for every sample
    ranks: int = 1
    rank: int = 0
    on_cuda: bool = False  # batches go to a GPU next, so pin them if the library can
    knobs: Mapping[str, Any] = field(default_factory=dict)  # those that the recipe declares
    medium: str = DEFAULT_MEDIUM
    decoder: str = ""  # for a medium that has a choice
    decoding: Decoding = Decoding()  # noqa: RUF009
    own_transform: TransformSpec | None = None  # if `transform` is the user's name for it
    train: bool = True  # if not: no random step, no padding, and no need to shuffle
    exported: bool = False  # it runs in the user's program, whose environment must stay as it is
    may_use_gpu: bool = True  # not if its consumer trains on the CPU
    pack_for_gpu: Callable[..., Any] | None = None  # TunedPipeline calls it in place of decoding
    sample_bytes: int = 0  # the mean of the stored samples
    batching: str = "random"  # or by_length
    lengths: Sequence[int] = ()  # for by_length: of each id, and 0 if `classes` leaves it out
    stacks: bool = True  # not if the user collates what their own transform gives
    is_repeatable: bool = False  # another rank must make the same batches, draws included
    saves_state: bool = False  # it may be asked for its state, which some libraries must know ahead
    checksums: Any = None  # of a converted dataset; the pipelines hold each sample against them

    def verify(self, sample_id: Any, encoded: Any, stored_target: Any) -> None:
        if self.checksums:
            self.checksums.verify(sample_id, encoded, stored_target)

    def selects(self, stored_target: Any) -> bool:
        return self.classes is None or has_class(stored_target, self.task, self.classes)

    @property
    def processing(self) -> Processing:
        return processing_of(self.medium)

    @property
    def steps(self) -> Steps:
        asked = self.own_transform or TransformSpec(self.transform)
        return self.processing.steps(asked, self.task, self.train)

    @property
    def work(self) -> Work:
        return Work(self.steps, self.task, self.decoder, self.decoding)

    @property
    def runs_own_function(self) -> bool:
        return bool(self.own_transform and self.own_transform.function)

    @property
    def runs_function(self) -> bool:
        """Whether the transform is Python, the user's own or a built-in such as `randaugment`."""
        return self.processing.runs_function(self.steps)

    @property
    def batch_form(self) -> BatchForm:
        if self.runs_own_function and not self.stacks:
            return "list"
        return self.processing.batch_form(self.steps, self.mixed_sizes, self.task)

    @property
    def groups_by_length(self) -> bool:
        return self.batching == "by_length" and self.train

    def lengths_of(self, extents: Iterable[Sequence[int]], targets: Iterable[Any]) -> list[int]:
        """The value for `lengths`, from each stored sample's extent and target."""
        length_of, steps = self.processing.length_of, self.steps
        pairs = zip(extents, targets, strict=True)
        return [max(1, length_of(extent, steps)) * self.selects(target) for extent, target in pairs]

    @property
    def shuffle_buffer(self) -> int:
        """The samples that a worker may hold to shuffle a stream."""
        return bounded_buffer(SHUFFLE_BUFFER, self.sample_bytes)

    @property
    def ragged(self) -> bool:
        """Whether samples leave the transform in several sizes, so that a batch is a list."""
        return self.batch_form == "list"
