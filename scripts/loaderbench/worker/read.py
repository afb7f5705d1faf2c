"""The scenario of "storage alone": files read and thrown away, first cold and then once more."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

from loaderbench.model.references import ReadTask
from loaderbench.system.signed_urls import SignedReader
from loaderbench.worker.channel import Channel, blame_library

READERS = 32
PIECE_BYTES = 4 * 2**20
LONGEST_PASS_S = 5


def run(task: ReadTask, channel: Channel) -> list[float]:
    with blame_library("reading the files"):
        return [_bytes_per_s(task, channel) for _state in ("cold", "warm")]


def _bytes_per_s(task: ReadTask, channel: Channel) -> float:
    pieces = [
        (name, range(start, min(size, start + PIECE_BYTES)))
        for name, size in task.sizes.items()
        for start in range(0, size, PIECE_BYTES)
    ]
    waiting, readers = iter(pieces), [SignedReader(task.ca_bundle) for _ in range(READERS)]

    def read_pieces(remote: SignedReader) -> int:
        total = 0
        with remote:
            while time.perf_counter() < started + LONGEST_PASS_S and (piece := next(waiting, None)):
                total += len(_read_file(*piece) if piece[0][0] == "/" else remote.read(*piece))
                channel.progress()
        return total

    started = time.perf_counter()
    with ThreadPoolExecutor(READERS) as pool:
        return sum(pool.map(read_pieces, readers)) / (time.perf_counter() - started)


def _read_file(path: str, part: range) -> bytes:
    with open(path, "rb", buffering=0) as file:
        return os.pread(file.fileno(), len(part), part.start)
