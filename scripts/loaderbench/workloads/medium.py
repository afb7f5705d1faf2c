"""A medium: all that the core may ask about a kind of sample. Each has a folder here."""

from collections.abc import Mapping, Sequence
from enum import Enum, auto
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from loaderbench.workloads import parts
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.processing import Processing, Steps

# The keys of a dataset that every medium takes whose samples are files.
KEYS_FOR_FILES = frozenset(
    {"labels", "label_column", "image_column", "box_format", "classes", "in_place"}
)


class Capability(Enum):
    AUDIT = auto()  # it has `markers`, `audit`, and a generator named NAME-markers
    BUILT_IN_MODELS = auto()  # our models train on it, and our emulated GPUs have their pace
    DECODING_ALONE = auto()  # it has `decode_whole`; otherwise the tuned work is the reference
    DOCUMENTS = auto()  # its samples are made from documents, within the `length` of its step
    FASTER = auto()  # `faster` speeds up a user's own loader of it
    GPU_DECODING = auto()  # the recipe `gpu` takes it
    JPEG_FORMATS = auto()  # formats that store only JPEG can hold it
    OWN_FUNCTION = auto()  # a function of the user's can be its transform
    PAIRS = auto()  # it has `pairing`, since a sample is an image file with a mask file
    PIXEL_SURVEY = auto()  # it has `pixel_survey`
    PLAIN_LOOP = auto()  # it has `plain_loop`
    RAW_ARRAYS = auto()  # it has `raw_array`, for the ingestion study's raw mode
    REENCODING = auto()  # it has `reencoding`
    SEGMENTS = auto()  # it has `segments`, so a table may cut several samples from one file
    SHRINKING = auto()  # it has `shrinking`
    VARYING_LENGTH = auto()  # its processing has `length_of`, so batches can be made by length


class Medium(Protocol):
    """A kind of sample. Planning reads its attributes, so only methods may import a library."""

    name: str
    capabilities: frozenset[Capability]
    suffixes: frozenset[str]  # of the files that are samples by themselves
    dataset_keys: frozenset[str]  # the keys of a dataset that only some media take
    extent_names: Sequence[str]  # the measures of a stored sample, such as width and height
    generators: Mapping[str, int]  # each with the typical bytes of its samples
    processing: Processing
    transforms: Mapping[str, Steps]
    default_transform: str
    content: str  # its word in the column `checked`
    batch_description: str  # for the top of an exported loader
    tuned_decoder: str = ""  # what it does, as the report goes on after "Its decoder"
    reads: str = ""  # another medium, whose sources this one reads in a way of its own
    unit: str = ""  # in which the field gives its rates
    batch_divisor: int = 1  # default batches and subsets are so many times smaller
    marker_count: int = 0
    figures_for_functions: Sequence[str] = ()  # those of its first step that shape their input
    # By their envs' names, with what they require of the user's Python. The first is the default.
    decoders: Mapping[str, Sequence[str]] = {}
    decoders_without_rotation: Sequence[str] = ()  # these need rotated files re-encoded

    def can(self, capability: Capability) -> bool:
        return capability in self.capabilities

    def transform_fault(self, steps: Steps) -> str | None:
        """What is wrong with the figures that the user gave a transform."""
        return None

    def sample_bytes(self, steps: Steps) -> int:
        """The bytes that a sample takes in a batch, roughly, or 0 if that depends on the sample."""

    def units_of(self, extent: Sequence[int], steps: Steps) -> float:
        """How much of `unit` a delivered sample holds."""
        return 1

    def decode_whole(self, encoded: bytes, decoding: Decoding) -> None:
        raise self._lacks(Capability.DECODING_ALONE)

    def plain_loop(self, file: Path, offsets: Sequence[int], lengths: Sequence[int]) -> int:
        """Reads an epoch as a short script without a loader would. Returns its samples."""
        raise self._lacks(Capability.PLAIN_LOOP)

    def raw_array(self, encoded: bytes, decoding: Decoding) -> Any:
        raise self._lacks(Capability.RAW_ARRAYS)

    def preparation(self) -> parts.Preparation:
        return part_of(self, "samples")

    def generator(self) -> parts.Generator:
        return part_of(self, "generators")

    def display(self) -> parts.Display:
        return part_of(self, "display")

    def checks(self) -> parts.Checks:
        return part_of(self, "checks")

    def markers(self) -> parts.Markers:
        return part_of(self, "markers")

    def audit(self) -> parts.Audit:
        return part_of(self, "audit")

    def pairing(self) -> parts.Pairing:
        return part_of(self, "pairing")

    def pixel_survey(self) -> parts.PixelSurvey:
        return part_of(self, "survey")

    def reencoding(self) -> parts.Reencoding:
        return part_of(self, "fidelity")

    def segments(self) -> parts.Segments:
        return part_of(self, "segments")

    def shrinking(self) -> parts.Shrinking:
        return part_of(self, "shrinking")

    def _lacks(self, capability: Capability) -> Exception:
        return NotImplementedError(f"{self.name} lacks the capability {capability.name}")


def part_of(medium: Medium, module: str) -> Any:
    """A module in the medium's folder. It is imported only now, since it needs libraries."""
    return import_module(f"{__package__}.{medium.name}.{module}")


def medium_named(name: str) -> Medium:
    return import_module(f"{__package__}.{name}.medium").MEDIUM


@cache
def all_media() -> list[Medium]:
    folders = sorted(each.parent.name for each in Path(__file__).parent.glob("*/medium.py"))
    return [import_module(f"{__package__}.{name}.medium").MEDIUM for name in folders]
