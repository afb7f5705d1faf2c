"""Measures a storage with no loader in the way: its latency, and its throughput."""

import http.client
import os
import shutil
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from loaderbench.errors import UserError
from loaderbench.loaders.contract import split_s3_url
from loaderbench.process.host import describe_host
from loaderbench.records import Record, now, write_record
from loaderbench.storage.connect import connect, without_faults
from loaderbench.storage.ledger import note_upload, remove_entry
from loaderbench.storage.page_cache import evict
from loaderbench.storage.s3 import S3
from loaderbench.storage.signed import signed_objects

CONCURRENCIES = (1, 4, 16)
LATENCY_READS = 15
SMALL_BYTES = 4096
OBJECT_BYTES = 32 * 2**20
FILE_BYTES = 8 * 2**20
WINDOW_S = 1.5
BUFFER_BYTES = 2**16


def probe_storage(spec: Record, output: Path) -> None:
    storage, scratch = spec["storage"], output.with_suffix(".data").resolve()
    started = now()
    try:
        probe = _probe_folder if storage["kind"] in ("local", "path") else _probe_s3
        measured = probe(storage, scratch)
    except (OSError, http.client.HTTPException) as error:
        raise UserError(f"storages.{storage['name']}: its probe failed: {error}.") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    write_record(output, {"spec": spec, **measured, "started": started, "host": describe_host()})


@contextmanager
def _temporary_upload(storage: Record, root: str, sizes: dict[str, int]) -> Iterator[str]:
    url = f"{root}/probe-{uuid.uuid4().hex[:12]}"
    entry = note_upload(storage, url, sizes) if storage["kind"] in ("s3", "path") else None
    try:
        yield url
    finally:
        if entry:
            remove_entry(entry)


def _probe_folder(storage: Record, scratch: Path) -> Record:
    root = f"{storage['path']}/loaderbench" if storage["kind"] == "path" else str(scratch)
    sizes = {str(number): FILE_BYTES for number in range(max(CONCURRENCIES))}
    with _temporary_upload(storage, root, sizes) as url:
        os.makedirs(url)
        paths = [Path(url, name) for name in sizes]
        for path in paths:
            path.write_bytes(os.urandom(FILE_BYTES))
        cold = evict(Path(url))["cold"]
        latency = median(_timed(_read_file, path, SMALL_BYTES) for path in paths)
        throughput = {}
        for threads in CONCURRENCIES:
            cold &= evict(Path(url))["cold"]
            with ThreadPoolExecutor(threads) as pool:
                elapsed = _timed(lambda: list(pool.map(_read_file, paths)))
            throughput[threads] = sum(sizes.values()) / elapsed
    return {"latency_s": latency, "bytes_per_s": throughput, "cold": cold}


def _read_file(path: Path, size: int = FILE_BYTES) -> None:
    with path.open("rb", buffering=0) as file:
        while size > 0 and (piece := file.read(min(size, 2**20))):
            size -= len(piece)


def _timed(action: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def _probe_s3(storage: Record, scratch: Path) -> Record:
    sizes = {"small": SMALL_BYTES, "large": OBJECT_BYTES}
    with (
        connect(without_faults(storage), scratch) as connection,
        _temporary_upload(storage, connection.root, sizes) as url,
    ):
        bucket, prefix = split_s3_url(url)
        client = connection.direct.client()
        for name, size in sizes.items():
            client.put_object(Bucket=bucket, Key=f"{prefix}/{name}", Body=os.urandom(size))
        small, large = (_Getter(connection.s3, f"{url}/{name}") for name in sizes)
        measured: Record = {
            "bytes_per_s": {threads: large.throughput(threads) for threads in CONCURRENCIES},
            "cold": False,
            "latency_s": small.latency_s(),  # not first, when the server is busy with the uploads
        }
        if storage["kind"] == "emulated":
            # With the link's pauses, since a server that was idle answers more slowly.
            pause_s = storage["emulate"]["rtt_ms"] / 1000
            server_s = _Getter(connection.direct, f"{url}/small").latency_s(pause_s)
            measured["link_rtt_s"] = measured["latency_s"] - server_s
    return measured


class _Getter:
    def __init__(self, s3: S3, url: str) -> None:
        (self._object,) = signed_objects(s3, [url])

    def latency_s(self, pause_s: float = 0) -> float:
        """To a small object's first byte, on a connection that is already open."""
        waits = []
        with self._object.connect() as connection:
            for _read in range(1 + LATENCY_READS):
                time.sleep(pause_s)
                started = time.perf_counter()
                response = self._object.get(connection)
                waits.append(time.perf_counter() - started)
                response.read()
        return median(waits[1:])

    def throughput(self, threads: int) -> float:
        """Bytes a second in a window that opens once every connection has its first answer."""
        opened: list[float] = []

        def read_until_closed(_thread: int) -> int:
            total, buffer = 0, bytearray(BUFFER_BYTES)
            with self._object.connect() as connection:
                try:
                    response = self._object.get(connection)
                finally:  # the others must not wait for a connection that failed
                    opened.append(time.perf_counter())
                while len(opened) < threads or time.perf_counter() < max(opened) + WINDOW_S:
                    if not (size := response.readinto(buffer)):
                        response = self._object.get(connection)
                    elif len(opened) == threads and time.perf_counter() < max(opened) + WINDOW_S:
                        total += size
            return total

        with ThreadPoolExecutor(threads) as pool:
            return sum(pool.map(read_until_closed, range(threads))) / WINDOW_S
