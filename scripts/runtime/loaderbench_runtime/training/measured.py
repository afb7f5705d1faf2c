"""What an export records of the trial that it comes from."""

from dataclasses import dataclass

from loaderbench_runtime.decoding import Tokenization
from loaderbench_runtime.location import Location
from loaderbench_runtime.spec import LoadSpec


@dataclass(kw_only=True)
class Measured:
    adapter: str  # the name of its module, which is imported only once telemetry is settled
    telemetry: str  # what its library sends, if that cannot be turned off
    format: str
    convert_command: str
    keeps: list[str]  # these three are of the adapter's declaration
    resumes_with_other: list[str]
    reuses_buffers: bool
    refuses: dict[str, str]  # why, for any of "ranks", "groups", "buckets" and "other transforms"
    location: Location
    spec: LoadSpec
    classes: list[str]
    selected: int  # the samples that pass the spec's class filter
    short_side: int | None
    is_subset: bool
    is_synthetic: bool
    tokenization: Tokenization | None
    in_place: list[str]  # what it can read where it lies: "images" for single files, or "shards"
    suffixes: list[str]  # of the files that are samples
    index: str = ""  # the file with the measured samples' extents, for batches by length
