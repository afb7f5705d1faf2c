"""An emulated network link in front of an HTTP server. It needs no privilege.

It holds each request for a round trip, paces the response, and can plant faults. S3 clients send
one request at a time on a connection, so a thread per connection is enough.
"""

import http.client
import io
import multiprocessing
import random
import socket
import struct
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from typing import Any

from loaderbench.model.storages import LinkSettings
from loaderbench.system.linux import die_with_parent

COUNTERS = ("requests", "bytes", "faults", "retries")
# A thread that wakes late may catch up by this much, so that oversleeping costs no bandwidth.
CATCH_UP_S = 0.02
RELAY_S = 0.0008  # what passing through the relay adds to a round trip by itself
_SLOW_DOWN = b"<Error><Code>SlowDown</Code><Message>Planted by the link</Message></Error>"


@dataclass(frozen=True)
class Link:
    pid: int
    port: int
    totals: Any

    def counters(self) -> dict[str, float]:
        return dict(zip(COUNTERS, self.totals, strict=True))


@contextmanager
def running_link(settings: LinkSettings, server_port: int, seed: int) -> Iterator[Link]:
    """Runs the link in a process of its own, so that its CPU time can be told from the runner's."""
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
    """Books time on the shared bandwidth."""

    def __init__(self, settings: LinkSettings) -> None:
        self._shared = settings.bandwidth_mb_s * 1e6
        self._each = (settings.connection_mb_s or settings.bandwidth_mb_s) * 1e6
        self._free_at = 0.0
        self._lock = threading.Lock()
        # About 2 ms of data: smooth enough to share, large enough to be cheap.
        self.piece_bytes = int(min(max(self._each / 500, 2**14), 2**19))

    def arrival(self, size: int, ready: float) -> float:
        """The time at which `size` bytes arrive that were ready to leave at `ready`."""
        with self._lock:
            self._free_at = max(self._free_at, ready) + size / self._shared
            return max(self._free_at, ready + size / self._each)


class _Relay:
    """What all connections share."""

    def __init__(self, settings: LinkSettings, server_port: int, seed: int, totals: Any) -> None:
        self.server_port, self.pacer = server_port, Pacer(settings)
        self._settings, self._random, self._totals = settings, random.Random(seed), totals
        self._awaiting_retry: Counter[str] = Counter()
        self._lock = threading.RLock()

    def serve(self, listener: socket.socket) -> None:
        die_with_parent()
        with suppress(KeyboardInterrupt):
            while True:
                client = listener.accept()[0]
                threading.Thread(target=self._connection, args=(client,), daemon=True).start()

    def _connection(self, client: socket.socket) -> None:
        with suppress(OSError, http.client.HTTPException), client:
            _Connection(client, ("", 0), self)  # type: ignore[arg-type]

    def round_trip(self) -> float:
        jitter = self._settings.jitter_ms
        return max(0, self._settings.rtt_ms + self._random.uniform(-jitter, jitter)) / 1000

    def draw_fault(self, request: str) -> str | None:
        with self._lock:
            self.count("requests")
            if self._awaiting_retry[request] > 0:
                self._awaiting_retry[request] -= 1
                self.count("retries")
        if self._random.random() < self._settings.error_rate:
            return self._random.choice(self._settings.errors)
        return None

    def planted(self, request: str) -> None:
        with self._lock:
            self.count("faults")
            self._awaiting_retry[request] += 1

    def count(self, name: str, amount: int = 1) -> None:
        with self._lock:
            self._totals[COUNTERS.index(name)] += amount


class _Connection(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True
    server: Any

    def handle(self) -> None:
        self._relay: _Relay = self.server
        self._established = time.monotonic() + self._relay.round_trip()  # TCP's handshake
        self._upstream = http.client.HTTPConnection("127.0.0.1", self._relay.server_port)
        with closing(self._upstream):
            super().handle()

    def _exchange(self) -> None:
        relay = self._relay
        _sleep_until(max(self._established, time.monotonic()) + relay.round_trip() - RELAY_S)
        fault = relay.draw_fault(self.requestline)
        if fault in ("reset", "503"):
            return self._refuse(fault)
        response = self._forward()
        # A listing comes in chunks, and is small.
        whole = response.read() if response.chunked and self.command != "HEAD" else None
        headers = [each for each in response.getheaders() if each[0].lower() != "transfer-encoding"]
        if whole is not None:
            headers.append(("Content-Length", str(len(whole))))
        self._send_head(response.status, headers)
        length = response.length or 0 if whole is None else len(whole)
        if fault == "cut" and length > 1:
            relay.planted(self.requestline)
            length, self.close_connection = length // 2, True
        self._send_body(response if whole is None else io.BytesIO(whole), length)
        return response.close()

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = _exchange  # noqa: N815

    def _forward(self) -> http.client.HTTPResponse:
        self._upstream.putrequest(self.command, self.path, True, skip_accept_encoding=True)
        for name, value in self.headers.items():
            self._upstream.putheader(name, value)
        self._upstream.endheaders(self.rfile.read(int(self.headers.get("Content-Length", 0))))
        return self._upstream.getresponse()

    def _refuse(self, fault: str) -> None:
        self._relay.planted(self.requestline)
        self.close_connection = True
        if fault == "reset":
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        else:
            self._send_head(
                503, [("Connection", "close"), ("Content-Length", str(len(_SLOW_DOWN)))]
            )
            self.wfile.write(b"" if self.command == "HEAD" else _SLOW_DOWN)

    def _send_head(self, status: int, headers: list[tuple[str, str]]) -> None:
        self.send_response_only(status)
        for name, value in headers:
            self.send_header(name, value)
        self.end_headers()

    def _send_body(self, body: io.BufferedIOBase, length: int) -> None:
        due, pacer = time.monotonic(), self._relay.pacer
        while length:
            if not (piece := body.read(min(length, pacer.piece_bytes))):
                raise ConnectionResetError
            due = pacer.arrival(len(piece), max(due, time.monotonic() - CATCH_UP_S))
            _sleep_until(due)
            self._relay.count("bytes", len(piece))
            self.wfile.write(piece)
            length -= len(piece)


def _sleep_until(moment: float) -> None:
    if (left := moment - time.monotonic()) > 0:
        time.sleep(left)
