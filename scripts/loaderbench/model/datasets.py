"""A dataset: what the config asks for, and what was prepared."""

from dataclasses import dataclass, field

from loaderbench.model.plain import Document
from loaderbench.model.storages import Storage
from loaderbench.model.understood import Understood
from loaderbench_runtime.decoding import Decoding, Tokenization
from loaderbench_runtime.spec import DEFAULT_MEDIUM


def is_markers(dataset: str) -> bool:
    """Whether a dataset is an audit's markers, whose name no dataset of the user's can have."""
    return dataset.startswith("+")


@dataclass
class Download:
    url: str
    checksum: str
    bytes: int = 0


@dataclass(kw_only=True)
class DatasetSpec:
    """A dataset's keys, as config/README.md explains them.

    It has a source, a download or a generator.
    """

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
    train_on: str | None = None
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
    mean_extent: dict[str, float]  # by the medium's names, such as width and height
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

    @staticmethod
    def migrate(stored: Document) -> None:
        """Renames the mean measures, which before version 3 were width and height for every
        medium.
        """
        if "mean_width" in stored:
            other_names = {"audio": ("samples", "rate"), "text": ("tokens",)}
            names = other_names.get(stored["spec"].get("medium"), ("width", "height"))
            means = stored.pop("mean_width"), stored.pop("mean_height")
            stored["mean_extent"] = dict(zip(names, means, strict=False))

    @property
    def holds_source_files(self) -> bool:
        """Whether a loader of single files could read the same bytes where the user keeps them."""
        return self.from_single_files and not self.converted and not self.spec.short_side


@dataclass
class Selection:
    """What a class filter leaves. A manifest reads as the selection of everything."""

    samples: int
    class_indices: list[int] | None = None
