"""An emulated network link in front of an HTTP server. It needs no privilege.

It holds each request for a round trip, paces the response, and can plant faults. S3 clients send
one request at a time on a connection, so a thread per connection is enough.
"""

import multiprocessing
import random
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BufferedReader
from typing import Any

from loaderbench.process.parentage import die_with_parent
from loaderbench.storage.http_message import Head, body_of, read_head

FAULTS = ("503", "reset", "cut")
COUNTERS = ("requests", "bytes", "faults", "retries")
# A thread that wakes late may catch up by this much, so that oversleeping costs no bandwidth.
CATCH_UP_S = 0.02
RELAY_S = 0.0003  # what passing through the relay adds to a round trip by itself
_SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Planted by the link</Message></Error>"


@dataclass(frozen=True)
class LinkSettings:
    rtt_ms: float
    bandwidth_mb_s: float
    connection_mb_s: float | None = None
    jitter_ms: float = 0
    error_rate: float = 0
    errors: Sequence[str] = FAULTS


@dataclass(frozen=True)
class Link:
    pid: int
    port: int
    totals: Any

    def counters(self) -> dict[str, float]:
        return dict(zip(COUNTERS, self.totals, strict=True))


@contextmanager
def running_link(settings: LinkSettings, server_port: int, seed: int) -> Iterator[Link]:
    """In a process of its own, so that its CPU time can be told from the supervisor's."""
    totals = multiprocessing.RawArray("q", len(COUNTERS))
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener:
        relay = _Relay(settings, server_port, seed, totals)
        process = multiprocessing.get_context("fork").Process(target=relay.serve, args=(listener,))
        process.start()
        try:
            yield Link(process.pid or 0, listener.getsockname()[1], totals)
        finally:
            process.kill()
            process.join()


class Pacer:
    """Books turns on the shared bandwidth."""

    def __init__(self, settings: LinkSettings) -> None:
        self._shared = settings.bandwidth_mb_s * 1e6
        self._each = (settings.connection_mb_s or settings.bandwidth_mb_s) * 1e6
        self._free_at = 0.0
        self._lock = threading.Lock()
        # About 2 ms of data: smooth enough to share, large enough to be cheap.
        self.piece_bytes = int(min(max(self._each / 500, 2**14), 2**19))

    def arrival(self, size: int, ready: float) -> float:
        """When `size` bytes that were ready to leave at `ready` have arrived."""
        with self._lock:
            self._free_at = max(self._free_at, ready) + size / self._shared
            return max(self._free_at, ready + size / self._each)


class _Relay:
    def __init__(self, settings: LinkSettings, server_port: int, seed: int, totals: Any) -> None:
        self._settings = settings
        self._server = ("127.0.0.1", server_port)
        self._random = random.Random(seed)
        self._totals = totals
        self._pacer = Pacer(settings)
        self._awaiting_retry: Counter[str] = Counter()
        self._lock = threading.Lock()

    def serve(self, listener: socket.socket) -> None:
        die_with_parent()
        with suppress(KeyboardInterrupt):
            while True:
                client = listener.accept()[0]
                threading.Thread(target=self._connection, args=(client,), daemon=True).start()

    def _connection(self, client: socket.socket) -> None:
        established = time.monotonic() + self._round_trip()  # TCP's handshake
        with (
            suppress(OSError),
            client,
            socket.create_connection(self._server) as server,
            client.makefile("rb") as requests,
            server.makefile("rb") as responses,
        ):
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while request := read_head(requests):
                _sleep_until(max(established, time.monotonic()) + self._round_trip() - RELAY_S)
                if not self._exchange(request, client, server, requests, responses):
                    break

    def _exchange(
        self,
        request: Head,
        client: socket.socket,
        server: socket.socket,
        requests: BufferedReader,
        responses: BufferedReader,
    ) -> bool:
        """False if the connection must end."""
        fault = self._draw_fault(request)
        if fault == "reset":
            self._planted(request)
            client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            return False
        if fault == "503":
            self._planted(request)
            head = (
                f"HTTP/1.1 503 Slow Down\r\nConnection: close\r\nContent-Length: {len(_SLOW_DOWN)}"
            )
            client.sendall(f"{head}\r\n\r\n".encode() + (b"" if request.is_head else _SLOW_DOWN))
            return False
        server.sendall(request.without_expect())
        for piece in body_of(request, requests, self._pacer.piece_bytes):
            server.sendall(piece)
        if not (response := read_head(responses)):
            return False
        client.sendall(response.raw)
        if request.is_head:
            return True
        if fault == "cut" and response.length > 1:
            self._planted(request)
            self._send_body(response._replace(length=response.length // 2), responses, client)
            return False
        self._send_body(response, responses, client)
        return not response.closes

    def _send_body(self, response: Head, responses: BufferedReader, client: socket.socket) -> None:
        due = time.monotonic()
        for piece in body_of(response, responses, self._pacer.piece_bytes):
            due = self._pacer.arrival(len(piece), max(due, time.monotonic() - CATCH_UP_S))
            _sleep_until(due)
            self._count("bytes", len(piece))
            client.sendall(piece)

    def _round_trip(self) -> float:
        jitter = self._settings.jitter_ms
        return max(0, self._settings.rtt_ms + self._random.uniform(-jitter, jitter)) / 1000

    def _draw_fault(self, request: Head) -> str | None:
        self._count("requests")
        with self._lock:
            is_retry = self._awaiting_retry[request.first_line] > 0
            if is_retry:
                self._awaiting_retry[request.first_line] -= 1
        self._count("retries", is_retry)
        if self._random.random() < self._settings.error_rate:
            return self._random.choice(self._settings.errors)
        return None

    def _planted(self, request: Head) -> None:
        self._count("faults")
        with self._lock:
            self._awaiting_retry[request.first_line] += 1

    def _count(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self._totals[COUNTERS.index(name)] += amount


def _sleep_until(moment: float) -> None:
    if (left := moment - time.monotonic()) > 0:
        time.sleep(left)
