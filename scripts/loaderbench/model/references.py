"""What is measured without a loader. A rate is None if its measurement did not end well."""

from dataclasses import dataclass, field
from pathlib import Path

from loaderbench.model.records import Ending, Host, Imports
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.processing import TransformSpec


@dataclass
class DecodeTask:
    dataset: Path
    medium: str
    task: str
    transform: TransformSpec | None = None  # which is then timed as well
    decoder: str = ""
    decoding: Decoding = field(default_factory=Decoding)


@dataclass(kw_only=True)
class DecodeAlone(Ending):
    started: str
    host: Host
    samples_per_s: float | None = None
    plain_loop_per_s: float | None = None
    with_own_transform: bool = False
    imports: Imports = field(default_factory=Imports)


@dataclass
class ReadTask:
    sizes: dict[str, int]  # by a file's path, or by an object's signed URL
    ca_bundle: str | None = None


@dataclass(kw_only=True)
class ReadAlone(Ending):
    started: str
    host: Host
    cold_samples_per_s: float | None = None
    warm_samples_per_s: float | None = None


@dataclass(kw_only=True)
class Fidelity(Ending):
    """The loss of shrinking or re-encoding, under one transform. Its fields are also columns."""

    shrunk_bytes_share: float
    shrunk_pixel_error: float
    enlarged_share: float | None
    original_enlarged_share: float | None


@dataclass
class References:
    """The records that a combination's limit comes from, and the cost of its shrunk data."""

    decode: list[Path] = field(default_factory=list)
    read: Path | None = None
    fidelity: Path | None = None

    def all(self) -> list[Path]:
        return list(filter(None, [*self.decode, self.read, self.fidelity]))
