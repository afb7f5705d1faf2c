"""The parts of a medium, each of which is one of its modules. A test holds them to these."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Protocol

from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.contract import Kept, Loss, Unusable, Usable
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.processing import Steps
from loaderbench_runtime.spec import LoadSpec


class Preparation(Protocol):
    def prepare(
        self, payload: Any, task: str, keep_bytes: bool, value_range: Any, /
    ) -> Usable | Unusable:
        """Reads one sample of a source to its end, and measures it."""


class Generator(Protocol):
    def generate(self, name: str, seed: int, number: int, /) -> Any:
        """A synthetic file's bytes, or for a packed medium a document's ids."""

    def task_of(self, name: str, /) -> str: ...
    def target_of(self, name: str, seed: int, number: int, /) -> str: ...


class Display(Protocol):
    def shown(self, encoded: bytes, decoding: Decoding, /) -> tuple[str, str]:
        """A picture as a data URL and a text, for `inspect`. Either may be empty."""


class Checks(Protocol):
    """The proof of delivery. A fault is a sentence, and None means that there is none."""

    def obstacle(self, spec: LoadSpec, /) -> str | None:
        """Why no loader can do what the spec asks."""

    def samples_to_keep(self, spec: LoadSpec, /) -> int:
        """How many delivered samples of an epoch `check_content` gets."""

    def form_fault(
        self, dtype: str, shape: list[int], extents: Any, steps: Steps, /
    ) -> str | None: ...
    def target_holds(self, delivered: Any, stored: Any, extent: Any, steps: Steps, /) -> bool: ...
    def check_content(self, kept: Sequence[Kept], steps: Steps, /) -> ContentCheck: ...
    def fingerprint_fault(
        self, ids: Sequence[int], fingerprints: Any, dataset: StoredDataset, steps: Steps, /
    ) -> str | None: ...


class Markers(Protocol):
    def read(self, sample: Any, /) -> Any:
        """Says, in plain values, what a loader did to a marker sample."""


class Audit(Protocol):
    def obstacle(self, steps: Steps, /) -> str | None:
        """Why these steps cannot be read off the markers."""

    def audit_faults(
        self, numbers: Sequence[int], readings: Sequence[Any], steps: Steps, /
    ) -> Iterator[str]: ...


class Reencoding(Protocol):
    def is_unusual(self, payload: Any, /) -> bool:
        """Whether `keep_bytes: false` would re-encode this file."""

    def loss_of(
        self, pairs: Iterable[tuple[bytes, bytes]], steps: Steps, decoding: Decoding, /
    ) -> Loss:
        """How far re-encoded or shrunk copies are from their originals."""


class Shrinking(Protocol):
    def shrunk(self, sample: Usable, encoded: bytes, short_side: int, /) -> Usable: ...


class Pairing(Protocol):
    def glance_at_masks(self, masks: Iterable[bytes], /) -> tuple[bool, bool, list[str]]:
        """Whether the masks are black and white, whether any pixel is ignored, and notes."""

    def packed(self, image: bytes, mask: bytes, is_binary: bool, /) -> bytes: ...


class Segments(Protocol):
    def cutter(self, encoded: bytes, /) -> Callable[[float, float | None], bytes]:
        """A function from a start and a length in seconds to a file. Both raise ValueError."""


class PixelSurvey(Protocol):
    """Looks at a source's pixels, to tell its masks and to find its range of values."""

    def is_readable(self, data: bytes, /) -> bool: ...
    def is_flat(self, data: bytes, /) -> bool: ...
    def glance_at_depth(self, payloads: Iterable[Any], /) -> tuple[bool, list[str]]: ...
    def value_range_of(
        self, payloads: Iterable[Any], /
    ) -> tuple[list[float] | None, list[str]]: ...
