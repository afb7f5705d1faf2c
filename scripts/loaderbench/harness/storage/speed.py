"""Measures a storage with no loader in the way: its latency, and its throughput.

The latency is the median wait for 4 kB. For the throughput, 1, 4 and 16 readers fetch for 1.5 s.
"""

import http.client
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

from loaderbench.errors import NO_SPACE, UserError
from loaderbench.harness.process.host import describe_host
from loaderbench.harness.storage.connect import connect
from loaderbench.harness.storage.ledger import note_upload, remove_entry
from loaderbench.harness.storage.page_cache import make_cold
from loaderbench.model.records import Status, now, write_record
from loaderbench.model.storages import Storage, StorageSpeed
from loaderbench.storage.s3 import S3
from loaderbench.system.signed_urls import SignedReader
from loaderbench_runtime.location import split_s3_url

CONCURRENCIES = (1, 4, 16)
LATENCY_READS = 15
SMALL_BYTES = 4096
OBJECT_BYTES = 32 * 2**20
FILE_BYTES = 8 * 2**20
WINDOW_S = 1.5
BUFFER_BYTES = 2**16


def measure_speed(storage: Storage, output: Path) -> None:
    scratch = output.with_suffix(".data").resolve()
    speed = StorageSpeed(started=now(), host=describe_host(), latency_s=0, bytes_per_s={})
    try:
        (_measure_s3 if storage.on_s3 else _measure_folder)(storage, scratch, speed)
    except (OSError, http.client.HTTPException, UserError) as error:
        if getattr(error, "errno", None) in NO_SPACE:
            raise
        speed.status, speed.reason = Status.FAILED, str(error)  # which costs only these figures
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    write_record(output, speed)


@contextmanager
def _temporary_upload(storage: Storage, root: str, sizes: dict[str, int]) -> Iterator[str]:
    url = f"{root}/speed-{uuid.uuid4().hex[:12]}"
    entry = note_upload(storage, url, sizes) if storage.is_users else None
    try:
        yield url
    finally:
        if entry:
            remove_entry(entry)


def _measure_folder(storage: Storage, scratch: Path, speed: StorageSpeed) -> None:
    root = f"{storage.path}/loaderbench" if storage.path else str(scratch)
    sizes = {str(number): FILE_BYTES for number in range(max(CONCURRENCIES))}
    with _temporary_upload(storage, root, sizes) as url:
        os.makedirs(url)
        paths = [Path(url, name) for name in sizes]
        for path in paths:
            path.write_bytes(os.urandom(FILE_BYTES))
        speed.cold = make_cold(Path(url))
        speed.latency_s = median(_timed(_read_file, path, SMALL_BYTES) for path in paths)
        for threads in CONCURRENCIES:
            speed.cold &= make_cold(Path(url))
            with ThreadPoolExecutor(threads) as pool:
                elapsed = _timed(lambda: list(pool.map(_read_file, paths)))
            speed.bytes_per_s[str(threads)] = sum(sizes.values()) / elapsed


def _read_file(path: Path, size: int = FILE_BYTES) -> None:
    with path.open("rb", buffering=0) as file:
        while size > 0 and (piece := file.read(min(size, 2**20))):
            size -= len(piece)


def _timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def _measure_s3(storage: Storage, scratch: Path, speed: StorageSpeed) -> None:
    sizes = {"small": SMALL_BYTES, "large": OBJECT_BYTES}
    with (
        connect(storage.without_faults(), scratch) as connection,
        _temporary_upload(storage, connection.root, sizes) as url,
    ):
        bucket, prefix = split_s3_url(url)
        client = connection.direct.client()
        for name, size in sizes.items():
            client.put_object(Bucket=bucket, Key=f"{prefix}/{name}", Body=os.urandom(size))
        small, large = (_Getter(connection.s3, f"{url}/{name}") for name in sizes)
        speed.bytes_per_s = {str(threads): large.throughput(threads) for threads in CONCURRENCIES}
        speed.latency_s = small.latency_s()  # not first, when the server is busy with the uploads
        if storage.emulate:
            # With the link's pauses, since a server that was idle answers more slowly.
            pause_s = storage.emulate.rtt_ms / 1000
            server_s = _Getter(connection.direct, f"{url}/small").latency_s(pause_s)
            speed.link_rtt_s = speed.latency_s - server_s


def _read_on(reader: SignedReader, response: http.client.HTTPResponse, buffer: bytearray) -> int:
    """Reads more of a body and returns the count, which is 0 at its end or where it was cut off."""
    with suppress(ConnectionError):
        if (size := response.readinto(buffer)) or not response.length:
            return size
    reader.close()
    return 0


class _Getter:
    def __init__(self, s3: S3, url: str) -> None:
        self._url, self._ca_bundle = s3.signed([url])[0], s3.ca_bundle

    def latency_s(self, pause_s: float = 0) -> float:
        """The time to a small object's first byte, on a connection that is already open."""
        waits = []
        with SignedReader(self._ca_bundle) as reader:
            for _read in range(1 + LATENCY_READS):
                time.sleep(pause_s)
                started = time.perf_counter()
                response = reader.get(self._url)
                waits.append(time.perf_counter() - started)
                while _read_on(reader, response, bytearray(SMALL_BYTES)):
                    pass
        return median(waits[1:])

    def throughput(self, threads: int) -> float:
        """The bytes a second in a window that opens once every connection has its first answer."""
        opened: list[float] = []

        def read_until_closed(_thread: int) -> int:
            total, buffer = 0, bytearray(BUFFER_BYTES)
            with SignedReader(self._ca_bundle) as reader:
                try:
                    response = reader.get(self._url)
                finally:  # the others must not wait for a connection that failed
                    opened.append(time.perf_counter())
                while len(opened) < threads or time.perf_counter() < max(opened) + WINDOW_S:
                    if not (size := _read_on(reader, response, buffer)):
                        response = reader.get(self._url)
                    elif len(opened) == threads and time.perf_counter() < max(opened) + WINDOW_S:
                        total += size
            return total

        with ThreadPoolExecutor(threads) as pool:
            return sum(pool.map(read_until_closed, range(threads))) / WINDOW_S
