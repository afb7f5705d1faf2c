"""Tells how long a GPU stood idle while the job waited in next(), without synchronising.

An event is put into the device's queue before the wait, and another after it. If the device
still had work, it reaches both together. Their times are read later, once they are known.
"""

from collections import deque
from typing import Any

import torch

_MOST_PENDING = 64


class DeviceClock:
    def __init__(self) -> None:
        self._pending: deque[tuple[Any, Any, float]] = deque(maxlen=_MOST_PENDING)

    def mark(self) -> Any:
        """Gives None unless the job uses its current device, where we would start a context."""
        cuda = torch.cuda
        if not cuda.is_initialized() or not torch._C._cuda_hasPrimaryContext(cuda.current_device()):
            return None
        if cuda.is_current_stream_capturing():
            return None
        event = cuda.Event(enable_timing=True)
        event.record()
        return event

    def settle(self, before: Any, waited_s: float) -> tuple[float, float] | None:
        """Ends a wait. Returns the time of the waits that are now known, and its idle part."""
        if before is None or (after := self.mark()) is None:
            return None
        self._pending.append((before, after, waited_s))
        total_s = idle_s = 0.0
        while self._pending and self._pending[0][1].query():
            before, after, waited_s = self._pending.popleft()
            total_s += waited_s
            idle_s += min(waited_s, before.elapsed_time(after) / 1000)
        return total_s, idle_s
