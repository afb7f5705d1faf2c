"""What `convert` leaves beside a format's files. An exported loader reads it."""

import json
from dataclasses import dataclass, field

from loaderbench.model.datasets import Skipped
from loaderbench.model.decoding import Decoding, Tokenization
from loaderbench.model.media import DEFAULT_MEDIUM
from loaderbench.model.plain import from_plain

DESCRIPTION = "conversion.json"
NAMES = "samples.jsonl"  # a line for each id, with its name in the source and its target
VERSION = 1


class NewerVersionError(ValueError):
    """A stored file whose format a later release defined."""


@dataclass(kw_only=True)
class Contents:
    """What a loader must know of a dataset before it reads it."""

    samples: int = 0
    task: str = ""
    classes: list[str] = field(default_factory=list)
    mixed_sizes: bool = False


@dataclass(kw_only=True)
class Conversion(Contents):
    version: int = 0  # 0 recorded no decoding, tokenization or digests
    format: str
    source: str
    seed: int
    job: str  # a digest of all that decides the output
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
    placing: list[str] = field(default_factory=list)  # its files, while they are put in place
    attempt: str = ""  # tells two writes of one job apart
    writer: str = ""  # in a bucket, a digest of the machine and the folder that write it


def parse_conversion(text: bytes, url: str) -> Conversion:
    stored = json.loads(text)
    if stored.get("version", 0) > VERSION:
        raise NewerVersionError(f"{url} was converted by a newer loaderbench. Upgrade to read it.")
    return from_plain(Conversion, stored)
