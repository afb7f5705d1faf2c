"""What the YAML file beside an adapter or a writer declares; see config/README.md."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date

MAINTAINED_FOR_DAYS = 730  # after a release


@dataclass(kw_only=True)
class Declaration:
    env: str
    package: str = ""
    requires: list[str] = field(default_factory=list)  # of the user's Python, as pip takes them
    # Aggregation adds these from the records.
    versions: dict[str, str] = field(default_factory=dict)
    code: str = ""
    isolation: str = "sealed"


@dataclass(kw_only=True)
class FormatDeclaration(Declaration):
    description: str = ""
    file_per_sample: bool = False
    jpeg_only: bool = False
    by_shards: bool = False
    page_bytes: int = 0  # if it pads the whole dataset to pages


@dataclass
class Refusal:
    when: dict[str, object]
    reason: str


@dataclass
class ShuffleBuffer:
    samples: int
    when: dict[str, object] = field(default_factory=dict)


@dataclass(kw_only=True)
class LoaderDeclaration(Declaration):
    format: str
    recipes: dict[str, str]
    last_release: str = ""  # as YYYY-MM-DD
    workers: str = ""
    shuffle: str = ""
    shuffle_buffers: list[ShuffleBuffer] = field(default_factory=list)
    refuses_some_files: bool = False  # of those that are no plain JPEG
    caches_to_disk: bool = False
    warm_up_batches: int = 0
    unrepeatable: str = ""
    sharding: str = ""
    filtering: str = ""
    reuses_buffers: str = ""
    compiles: bool = False
    in_place: list[str] = field(default_factory=list)
    keeps: list[str] = field(default_factory=list)
    resuming: str = ""
    resumes_with_other: list[str] = field(default_factory=list)
    export_limits: str = ""
    telemetry: str = ""
    knobs: dict[str, dict[str, list[int]]] = field(default_factory=dict)
    unsupported: list[Refusal] = field(default_factory=list)

    @property
    def is_unmaintained(self) -> bool:
        released = date.fromisoformat(self.last_release) if self.last_release else date.today()
        return (date.today() - released).days > MAINTAINED_FOR_DAYS

    def knobs_of(self, recipe: str) -> dict[str, list[int]]:
        """A recipe's knobs, each with the values that the tuner tries. The first is the default."""
        return dict(sorted(self.knobs.get(recipe, {}).items()))

    def declines(self, case: Mapping[str, object]) -> str | None:
        return next((r.reason for r in self.unsupported if _holds(r.when, case)), None)

    def buffer_of(self, case: Mapping[str, object]) -> int | None:
        return next((r.samples for r in self.shuffle_buffers if _holds(r.when, case)), None)


def _holds(when: Mapping[str, object], case: Mapping[str, object]) -> bool:
    allowed = {key: value if isinstance(value, list) else [value] for key, value in when.items()}
    return all(case.get(key) in values for key, values in allowed.items())
