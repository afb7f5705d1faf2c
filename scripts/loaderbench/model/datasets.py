"""A dataset: what the config asks for, and what was prepared."""

from dataclasses import dataclass, field

from loaderbench.model.decoding import Decoding, Tokenization
from loaderbench.model.media import DEFAULT_MEDIUM
from loaderbench.model.storages import Storage
from loaderbench.model.understood import Understood


def is_markers(dataset: str) -> bool:
    """Those of an audit, by a name that no dataset of the user's can have."""
    return dataset.startswith("+")


@dataclass
class Download:
    url: str
    checksum: str
    bytes: int = 0


@dataclass(kw_only=True)
class DatasetSpec:
    """config/README.md explains the keys. It has one of `source`, `download` and `generator`."""

    name: str
    seed: int
    medium: str = DEFAULT_MEDIUM
    source: str | None = None
    fingerprint: str | None = None  # of the source's files
    download: list[Download] = field(default_factory=list)
    downloads: str = ""  # the folder that keeps them
    mirror: str | None = None
    generator: str | None = None
    layout: str | None = None
    labels: str | None = None
    labels_are_chosen: bool = False  # by the user, and not found beside the source
    label_column: str | None = None
    image_column: str | None = None
    text_column: str | None = None
    tokenizer: str | None = None
    end_token: str | None = None
    length: int | None = None  # of a packed sequence
    box_format: str | None = None
    encoding: str | None = None
    split: str | None = None
    classes: int | list[str] | None = None
    samples: int | None = None
    max_skipped: float = 0.05
    folder: str = ""  # of a source that is in place: itself, or the one that holds its one file
    keep_bytes: bool = True
    value_range: list[float] | None = None
    short_side: int | None = None
    bucket: Storage | None = None  # the way to a source on S3
    in_place: str = ""  # what lies there: images, shards or parquet


@dataclass
class Skipped:
    name: str
    reason: str


@dataclass(kw_only=True)
class Content:
    samples: int
    task: str  # labels, captions or boxes
    classes: list[str]
    digest: str
    bytes: int
    mixed_sizes: bool
    mean_width: float
    mean_height: float
    converted: int
    conversions: dict[str, int]
    unconverted: int = 0  # kept as they were, though they are no plain JPEG
    decoding: Decoding = field(default_factory=Decoding)
    tokenization: Tokenization | None = None
    from_single_files: bool = True  # and not from archives, parquet or a corpus


@dataclass(kw_only=True)
class Manifest(Content, Understood):
    name: str
    synthetic: bool
    skipped: list[Skipped]
    spec: DatasetSpec

    @property
    def holds_source_files(self) -> bool:
        """Whether a loader of single files could read the same bytes where the user keeps them."""
        return self.from_single_files and not self.converted and not self.spec.short_side


@dataclass
class Selection:
    """What a class filter leaves. A manifest reads as the selection of everything."""

    samples: int
    class_indices: list[int] | None = None
