"""A storage: where it is, what lies on it, and how fast it is alone."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from loaderbench.model.records import Ending, Host
from loaderbench_runtime.location import Location

FAULTS = ("503", "reset", "cut")


@dataclass
class LinkSettings:
    rtt_ms: float
    bandwidth_mb_s: float
    connection_mb_s: float | None = None
    jitter_ms: float = 0
    error_rate: float = 0
    errors: list[str] = field(default_factory=lambda: list(FAULTS))


@dataclass
class Storage:
    """A storage's settings, without its prices, which change no measurement."""

    name: str
    kind: str  # local, minio, emulated, path or s3
    path: str = ""
    s3: str = ""
    endpoint: str | None = None
    region: str | None = None
    profile: str | None = None
    ca_bundle: str | None = None
    emulate: LinkSettings | None = None
    read_only: bool = False  # it holds a dataset's source

    @property
    def on_s3(self) -> bool:
        return self.kind not in ("local", "path")

    def protocol(self, access: str) -> str:
        return "s3" if self.on_s3 and access == "direct" else "file"

    @property
    def is_users(self) -> bool:
        return self.kind in ("path", "s3")

    @property
    def needs_minio(self) -> bool:
        return self.on_s3 and not self.is_users

    @property
    def store(self) -> "Storage":
        """The storage that holds the files. Every emulated link leads to the one MinIO."""
        return Storage("minio", "minio") if self.emulate else self

    def without_faults(self) -> "Storage":
        return replace(self, emulate=self.emulate and replace(self.emulate, error_rate=0))


@dataclass
class Prices:
    per_1000_requests: float
    per_gb: float
    per_gb_month: float = 0.0


@dataclass
class Staged:
    """A format on a storage. Without a `url`, its ingestion failed or it is on `local`."""

    url: str = ""
    bytes: int = 0
    sent_bytes: int = 0


@dataclass
class FetchTask:
    location: Location
    folder: Path


@dataclass
class Upload:
    storage: Storage
    url: str
    sizes: dict[str, int]  # by the file's name


@dataclass(kw_only=True)
class StorageSpeed(Ending):
    started: str
    host: Host
    latency_s: float
    bytes_per_s: dict[str, float]  # by the number of reads at once
    cold: bool = False
    link_rtt_s: float | None = None

    @property
    def peak_bytes_per_s(self) -> float:
        return max(self.bytes_per_s.values())


@dataclass
class PageCache:
    resident_share: float
    cold: bool


@dataclass(frozen=True)
class Keys:
    """A storage's credentials, as variables that include its host as `no_proxy`."""

    variables: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: list[str] = field(default_factory=list, repr=False)
