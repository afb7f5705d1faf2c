import http.client
import io
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.storage.http_message import body_of, read_head
from loaderbench.storage.link import LinkSettings, Pacer, running_link

BODY = bytes(range(256)) * 400
pytestmark = pytest.mark.filterwarnings("ignore:.*multi-threaded.*:DeprecationWarning")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("Content-Length", len(BODY))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(BODY)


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


@given(st.lists(st.binary(min_size=1), max_size=4), st.booleans(), st.integers(1, 9))
def test_a_message_ends_where_the_next_begins(chunks, chunked, piece_bytes):
    header, body = f"content-LENGTH: {sum(map(len, chunks))}", b"".join(chunks)
    if chunked:
        header = "Transfer-Encoding: chunked"
        body = b"".join(b"%x\r\n%s\r\n" % (len(chunk), chunk) for chunk in chunks) + b"0\r\n\r\n"
    message = f"HTTP/1.1 200 OK\r\n{header}\r\n\r\n".encode() + body
    stream = io.BytesIO(message + b"next")
    head = read_head(stream)
    assert head.raw + b"".join(body_of(head, stream, piece_bytes)) == message
    assert stream.read() == b"next"
