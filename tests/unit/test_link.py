import http.client
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.harness.storage.link import Pacer, running_link
from loaderbench.model.storages import LinkSettings

BODY = bytes(range(256)) * 400
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


class Handler(BaseHTTPRequestHandler):
    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", len(BODY))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(BODY)

    def do_PUT(self):
        """Echoes the body, a line to a chunk."""
        lines = self.rfile.read(int(self.headers["Content-Length"])).splitlines(keepends=True)
        self.send_response(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        self.wfile.write(b"".join(b"%x\r\n%s\r\n" % (len(each), each) for each in [*lines, b""]))


@contextmanager
def linked(**settings):
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        running_link(LinkSettings(0, 1000, **settings), server.server_port, 0) as link,
        closing(http.client.HTTPConnection("127.0.0.1", link.port, timeout=30)) as connection,
    ):
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield link, connection
        finally:
            server.shutdown()


def ask(connection, method="GET"):
    connection.request(method, "/object")
    response = connection.getresponse()
    return response.status, response.read()


def test_it_passes_bytes_on_unchanged_and_counts_them():
    with linked() as (link, connection):
        answers = [ask(connection, method) for method in ("GET", "HEAD", "GET")]
        assert answers == [(200, BODY), (200, b""), (200, BODY)]
        assert link.counters() == {"requests": 3, "bytes": 2 * len(BODY), "faults": 0, "retries": 0}


def test_a_503_is_counted_and_so_is_its_retry():
    with linked(error_rate=1, errors=["503"]) as (link, connection):
        assert [ask(connection)[0], ask(connection)[0]] == [503, 503]
        assert link.counters() == {"requests": 2, "bytes": 0, "faults": 2, "retries": 1}


@pytest.mark.parametrize(
    ("fault", "error"), [("reset", ConnectionResetError), ("cut", http.client.IncompleteRead)]
)
def test_a_connection_fails_as_planted(fault, error):
    with linked(error_rate=1, errors=[fault]) as (_link, connection), pytest.raises(error):
        ask(connection)


def finish_times(settings, connections, pieces):
    pacer, due = Pacer(settings), [0.0] * connections
    for _piece in range(pieces):
        due = [pacer.arrival(100_000, ready) for ready in due]
    return due


def test_connections_share_the_bandwidth_and_each_keeps_to_its_own_limit():
    assert max(finish_times(LinkSettings(0, 10), 4, 100)) == pytest.approx(4)
    assert max(finish_times(LinkSettings(0, 10, connection_mb_s=1), 4, 100)) == pytest.approx(
        10, rel=0.01
    )
    assert max(finish_times(LinkSettings(0, 10, connection_mb_s=5), 4, 100)) == pytest.approx(
        4, rel=0.01
    )


def test_any_bodies_pass_both_ways_on_one_connection():
    with linked() as (_link, connection):

        @given(st.lists(st.binary(), max_size=4).map(b"\n".join))
        def echoes(body):
            connection.request("PUT", "/object", body)
            assert connection.getresponse().read() == body

        echoes()
