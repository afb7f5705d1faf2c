"""A proxy that forwards nothing: it stops the telemetry that libraries give no switch for."""

import re
import socketserver
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_TARGET = re.compile(rb"^[A-Z]+ (?:\w+://)?([\w.:\[\]-]+)")


class RefusingProxy(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Refusal)
        names = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
        self.variables = dict.fromkeys(names, f"http://127.0.0.1:{self.server_address[1]}")
        self.refused_hosts: set[str] = set()


class _Refusal(socketserver.StreamRequestHandler):
    server: RefusingProxy
    timeout = 2

    def handle(self) -> None:
        with suppress(OSError):
            if target := _TARGET.match(self.rfile.readline(2048)):
                self.server.refused_hosts.add(target[1].decode())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")


@contextmanager
def refusing_proxy() -> Iterator[RefusingProxy]:
    with RefusingProxy() as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield proxy
        finally:
            proxy.shutdown()
