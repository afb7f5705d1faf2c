"""What a sample is, and what is done to it.

A workload is a folder here, named after its medium. The core finds its modules by these names:

    transforms   TRANSFORMS, each a tuple of steps, by name; steps_of(TransformSpec),
                 without_randomness(steps), is_random(steps) and batch_form(steps, mixed_sizes,
                 task); sample_bytes(steps) if that can be foreseen; FACTS, as model/media.py has
                 them, and units_of(size, steps) if those name a unit; for_task(steps, task) if
                 the task changes the steps. Planning reads it, so it imports the standard library
                 only
    stock        Stock(steps, task, decoder, decoding), whose from_bytes(encoded, target) gives a
                 tensor and a target
    tuned        Tuned(steps, task, decoder, decoding), which does the same with an array, channels
                 last. If it has `padded`, a Padded, the batch gives each array that length and type
    targets      for_training(samples, targets, task), which gives both as models take them
    checks       obstacle(spec), samples_to_keep(spec), form_fault(dtype, shape, sizes, steps),
                 target_holds(delivered, stored, size, steps), check_content(kept, steps) and
                 fingerprint_fault(ids, prints, dataset, steps)
    samples      prepare(payload, task, keep_bytes, value_range), which gives Usable or Unusable;
                 raw_array(encoded, decoding) for the raw mode, if it has one
    survey       picture_of(encoded, decoding) for `inspect`, and text_of(encoded) if there is no
                 target
    generators   generate(name, seed, number), task_of(name) and target_of(name, seed, number);
                 generators.yaml gives each name with a sample's typical bytes

A medium with a generator named MEDIUM-markers is audited, and then needs two more:

    markers      read(sample), which says in JSON what was done to it
    audit        obstacle(steps) and audit_faults(numbers, readings, steps)

These are optional too:

    reference    decode_whole(encoded, decoding), which "decoding alone" times in place of `tuned`
    fidelity     loss_of(pairs, steps, decoding), if `keep_bytes: false` re-encodes anything. Then
                 `survey` needs is_unusual(encoded), which says whether it would re-encode this file
    shrinking    shrunk(usable, encoded, short_side), for `short_side`
"""

import json
import warnings
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from loaderbench.model.decoding import Decoding
from loaderbench.model.media import DEFAULT_MEDIUM, workload_part
from loaderbench.model.transforms import TransformSpec

UNLABELLED = "unlabelled"
REMARKS: set[str] = set()
OWN_TARGETS = "The targets are those that your transform returns"

BatchForm = Literal["stacked", "padded", "list"]


class Unsupported(Exception):  # noqa: N818
    """Raised with the reason when the library cannot do what the spec asks."""


def remark(text: str) -> None:
    """While a loader is built: says in its row that it had to depart from its recipe."""
    REMARKS.add(text)
    warnings.warn(text, stacklevel=2)


@dataclass(frozen=True)
class LoadSpec:
    recipe: str
    transform: str  # the name of its `steps`
    batch_size: int
    workers: int
    seed: int
    samples: int  # stored, whatever `classes` selects
    task: str  # labels | captions | boxes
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
    keeps_encoded: bool = False  # TunedPipeline leaves the decoding to a GPU
    saves_state: bool = False  # it may be asked for its state, which some libraries must know ahead

    def selects(self, stored_target: Any) -> bool:
        return self.classes is None or has_class(stored_target, self.task, self.classes)

    @property
    def steps(self) -> Sequence[Any]:
        asked = self.own_transform or TransformSpec(self.transform)
        steps = steps_for(self.medium, asked, self.task)
        if self.train:
            return steps
        return workload_part(self.medium, "transforms").without_randomness(steps)

    @property
    def work(self) -> tuple[Sequence[Any], str, str, Decoding]:
        """The arguments of a workload's Stock and Tuned."""
        return self.steps, self.task, self.decoder, self.decoding

    @property
    def runs_own_function(self) -> bool:
        return bool(self.own_transform and self.own_transform.function)

    @property
    def batch_form(self) -> BatchForm:
        transforms = workload_part(self.medium, "transforms")
        return transforms.batch_form(self.steps, self.mixed_sizes, self.task)

    @property
    def ragged(self) -> bool:
        """Samples leave the transform in several sizes, so a batch of them is a list."""
        return self.batch_form == "list"


def steps_for(medium: str, transform: TransformSpec, task: str) -> Sequence[Any]:
    transforms = workload_part(medium, "transforms")
    steps = transforms.steps_of(transform)
    return transforms.for_task(steps, task) if hasattr(transforms, "for_task") else steps


class Batch(NamedTuple):
    ids: Any  # N integers
    images: Any  # a uint8 tensor of N x 3 x H x W in RGB; if ragged, a list of 3 x H x W
    # docs/media.md gives what other media have there.
    targets: Any  # N of what `parse_target` gives; boxes are in the delivered pixels


def saves_state(loader: object) -> bool:
    return hasattr(loader, "state_dict") and hasattr(loader, "load_state_dict")


def parse_target(stored: Any, task: str) -> Any:
    """A class index, a caption, or a list of [x, y, width, height, class index] boxes."""
    if task == "labels":
        return int(stored)
    return json.loads(stored) if task == "boxes" else str(stored)


def has_class(stored: Any, task: str, classes: Container[int]) -> bool:
    """Its label is one of them, or that of any of its boxes."""
    target = parse_target(stored, task)
    return any(box[4] in classes for box in target) if task == "boxes" else target in classes


class Padded(NamedTuple):
    length: int
    dtype: str


class Kept(NamedTuple):
    """A sample that a trial kept for the proof, as it is stored and as it was delivered."""

    id: int
    encoded: bytes
    delivered: Any
    stored_target: Any = None
    target: Any = None
    decoding: Decoding = Decoding()


class Usable(NamedTuple):
    encoded: bytes | None  # None if the source's bytes stand as they are
    sha256: bytes
    width: int  # these two are the `size` that checks get
    height: int
    conversion: str | None  # why `keep_bytes: false` re-encodes it, or would
    scale: Sequence[float] = (1, 1)  # across and down, if it was shrunk
    rotates: bool = False  # its size is that after a rotation, which decoders must apply
    note: str = ""  # these two complete the sentence "So many files ..."
    doubt: str = ""


class Loss(NamedTuple):
    """Of shrunk or re-encoded samples. The columns of these names explain the fields."""

    shrunk_pixel_error: float
    enlarged_share: float | None = None
    original_enlarged_share: float | None = None


class Unusable(NamedTuple):
    reason: str
