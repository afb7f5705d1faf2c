"""What the preparation of video and of audio share."""

import hashlib
from collections.abc import Callable
from typing import Any

from loaderbench.workloads.contract import Unusable, Usable

_MISSING_S, _MISSING_SHARE = 0.5, 0.05


def prepared(
    payload: Any, what: str, examine: Callable[[bytes], Usable | Unusable]
) -> Usable | Unusable:
    """Examines a file. `payload` is its bytes, or a function that makes them."""
    import av

    if not (data := payload() if callable(payload) else payload):
        return Unusable("empty file")
    try:
        found = examine(data)
    except av.FFmpegError as error:
        return Unusable(f"not {what} that FFmpeg can read to its end: {error.strerror}")
    is_made = callable(payload) and isinstance(found, Usable) and found.encoded is None
    return found._replace(encoded=data) if isinstance(found, Usable) and is_made else found


def untouched(data: bytes, extent: tuple[int, ...], oddity: str | None = None) -> Usable:
    return Usable(None, hashlib.sha256(data).digest(), extent, oddity)


def cut_off(found_s: float, declared_s: float) -> Unusable | None:
    if declared_s - found_s > max(_MISSING_S, _MISSING_SHARE * declared_s):
        return Unusable(f"cut off: it ends after {found_s:.1f} of {declared_s:.1f} s")
    return None
