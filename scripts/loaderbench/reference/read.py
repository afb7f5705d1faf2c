"""Storage alone: a format's files read and thrown away, first cold and then once more."""

import http.client
import os
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from loaderbench.errors import UserError
from loaderbench.process.host import describe_host
from loaderbench.records import Record, Status, now, read_record, write_record
from loaderbench.storage.connect import connect, without_faults
from loaderbench.storage.page_cache import evict, files_under
from loaderbench.storage.signed import signed_objects

READERS = 32
PIECE_BYTES = 4 * 2**20
MOST_FILES = 20_000
LONGEST_PASS_S = 5


class _Source(NamedTuple):
    connect: Callable[[], Any]
    read: Callable[[Any, str, range], bytes]


def read_alone(spec: Record, ingested: Path, staged: Path, output: Path) -> None:
    ingestion = read_record(ingested)
    record: Record = {"spec": spec, "started": now(), "host": describe_host()}
    if ingestion["status"] == Status.OK:
        local = ingested.parent / "data"
        paths = sorted(files_under(local))
        sizes = {
            str(p.relative_to(local)): p.stat().st_size
            for p in paths[:: 1 + len(paths) // MOST_FILES]
        }
        try:
            with _opened(spec["storage"], staged, list(sizes)) as source:
                for state in ("cold", "warm"):
                    share_per_s = _bytes_per_s(source, sizes) / ingestion["bytes"]
                    record[f"{state}_samples_per_s"] = share_per_s * ingestion["samples"]
        except (OSError, http.client.HTTPException) as error:
            name = spec["storage"]["name"]
            raise UserError(
                f"storages.{name}: reading the files of {staged} failed: {error}."
            ) from error
    write_record(output, record)


@contextmanager
def _opened(storage: Record, staged: Path, names: list[str]) -> Iterator[_Source]:
    url = read_record(staged).get("url")
    folder = Path(str(url)) if storage["kind"] == "path" else (staged.parent / "data").resolve()
    if storage["kind"] != "s3":
        evict(folder)
    if storage["kind"] in ("local", "path"):
        yield _Source(nullcontext, lambda _none, name, part: _read_file(f"{folder}/{name}", part))
        return
    with connect(without_faults(storage), folder) as connection:
        signed = signed_objects(connection.s3, [f"{url}/{name}" for name in names])
        objects = dict(zip(names, signed, strict=True))
        yield _Source(
            signed[0].connect, lambda link, name, part: objects[name].get(link, part).read()
        )


def _read_file(path: str, part: range) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return os.pread(file.fileno(), len(part), part.start)


def _bytes_per_s(source: _Source, sizes: dict[str, int]) -> float:
    pieces = iter(
        [
            (name, range(start, min(size, start + PIECE_BYTES)))
            for name, size in sizes.items()
            for start in range(0, size, PIECE_BYTES)
        ]
    )

    def read_pieces(_reader: int) -> int:
        total = 0
        with source.connect() as connection:
            while time.perf_counter() < started + LONGEST_PASS_S and (piece := next(pieces, None)):
                total += len(source.read(connection, *piece))
        return total

    started = time.perf_counter()
    with ThreadPoolExecutor(READERS) as pool:
        return sum(pool.map(read_pieces, range(READERS))) / (time.perf_counter() - started)
