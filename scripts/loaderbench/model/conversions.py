"""What `convert` leaves beside a format's files."""

from dataclasses import dataclass, field

from loaderbench.model.datasets import Skipped
from loaderbench_runtime.decoding import Decoding, Tokenization
from loaderbench_runtime.spec import DEFAULT_MEDIUM


@dataclass(kw_only=True)
class Conversion:
    """The content of conversion.json. An exported loader reads a part of it."""

    version: int = 0  # 0 recorded no decoding, tokenization or digests, and 1 no checksums
    format: str
    source: str
    seed: int
    job: str  # a digest of all that decides the output
    samples: int = 0
    bytes: int = 0
    task: str = ""
    classes: list[str] = field(default_factory=list)
    mixed_sizes: bool = False
    medium: str = DEFAULT_MEDIUM
    length: int | None = None  # of a packed sequence
    short_side: int | None = None
    keep_bytes: bool = False
    decoding: Decoding = field(default_factory=Decoding)
    tokenization: Tokenization | None = None
    complete: bool = False
    conversions: dict[str, int] = field(default_factory=dict)
    skipped: list[Skipped] = field(default_factory=list)
    accepted: list[str] = field(default_factory=list)  # the doubts that --accept-loss passed over
    digests: dict[str, str] = field(default_factory=dict)  # of each file or folder at the top
    placing: list[str] = field(default_factory=list)  # what version 1 was moving, if it was stopped
    writer: str = ""  # in a bucket, the names of the folder from which it is written
