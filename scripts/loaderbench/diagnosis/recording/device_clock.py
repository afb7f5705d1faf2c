"""Tells how long the GPU that trains stood idle while the job waited, without synchronising.

An event is put into its stream before the wait, and another after it. If the device still had
work, it reaches both together. Their times are read later, once they are known.
"""

from collections import deque
from typing import Any

import torch

_MOST_PENDING = 64


class DeviceClock:
    """Only the training thread may use it, since the events must lie among that one's work."""

    def __init__(self) -> None:
        self._pending: deque[tuple[Any, Any, float]] = deque(maxlen=_MOST_PENDING)
        self._stream: Any = None
        self._waited_s = self._idle_s = 0.0

    def follow(self, optimizer: Any) -> None:
        """Takes the stream in which an optimiser has just stepped."""
        parameters = (each for group in optimizer.param_groups for each in group["params"])
        if (first := next(parameters, None)) is not None and first.is_cuda:
            with torch.cuda.device(first.device):
                if not torch.cuda.is_current_stream_capturing():
                    self._stream = torch.cuda.current_stream()

    def mark(self) -> Any:
        if self._stream is None:
            return None
        with torch.cuda.device(self._stream.device):
            if torch.cuda.is_current_stream_capturing():
                return None
            event = torch.cuda.Event(enable_timing=True)
            event.record(self._stream)
        return event

    def settle(self, before: Any, waited_s: float) -> None:
        """Ends a wait."""
        if before is None or (after := self.mark()) is None:
            return
        self._pending.append((before, after, waited_s))
        while self._pending and self._pending[0][1].query():
            before, after, waited_s = self._pending.popleft()
            self._waited_s += waited_s
            self._idle_s += min(waited_s, before.elapsed_time(after) / 1000)

    def take(self) -> tuple[float, float] | None:
        """The time of the waits that have become known, and its idle part."""
        taken, self._waited_s, self._idle_s = (self._waited_s, self._idle_s), 0, 0
        return taken if taken[0] else None
