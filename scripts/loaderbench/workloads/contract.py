"""The values that pass between the core and a medium's parts."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from loaderbench_runtime.batches import UNLABELLED as UNLABELLED
from loaderbench_runtime.decoding import Decoding


class Kept(NamedTuple):
    """A sample that a trial kept for the proof, as it is stored and as it was delivered."""

    id: int
    encoded: bytes
    delivered: Any
    stored_target: Any = None
    target: Any = None
    decoding: Decoding = Decoding()


class Usable(NamedTuple):
    encoded: bytes | None  # None if the source's bytes stand as they are
    sha256: bytes
    extent: tuple[int, ...]  # its measures, as the medium's `extent_names` names them
    conversion: str | None  # why `keep_bytes: false` re-encodes it, or would
    scale: Sequence[float] = (1, 1)  # across and down, if it was shrunk
    rotates: bool = False  # its size is that after a rotation, which decoders must apply
    clipping: str = ""  # these two complete the sentence "So many files ..."
    doubt: str = ""


class Loss(NamedTuple):
    """What shrunk or re-encoded samples lose. The columns of these names explain the fields."""

    shrunk_pixel_error: float
    enlarged_share: float | None = None
    original_enlarged_share: float | None = None


class Unusable(NamedTuple):
    reason: str
