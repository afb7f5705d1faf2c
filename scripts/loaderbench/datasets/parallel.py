"""Reads entries in the source's order and prepares them on all cores, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future

from loaderbench.datasets.listing import Entry, Listing, Payload
from loaderbench.model.media import workload_part
from loaderbench.workloads.contract import Unusable, Usable

CHUNK_ENTRIES = 32
CHUNK_BYTES = 4 * 2**20

Result = Usable | Unusable


def prepare_all(
    medium: str, listing: Listing, entries: Iterable[Entry], pool: Executor, cores: int
) -> Iterator[Result]:
    """A result per entry, in order. Every `Usable` has its `encoded`."""
    pending: deque[tuple[list[Payload], Future[list[Result]]]] = deque()
    for chunk in _chunks(listing, entries):
        pending.append((chunk, pool.submit(_prepare_chunk, medium, chunk, listing.task)))
        if len(pending) > 2 * cores:
            yield from _finished(*pending.popleft())
    while pending:
        yield from _finished(*pending.popleft())


def _chunks(listing: Listing, entries: Iterable[Entry]) -> Iterator[list[Payload]]:
    chunk: list[Payload] = []
    size = 0
    for entry in entries:
        try:
            payload = listing.read(entry.place)
        except OSError as error:
            payload = Unusable(f"unreadable: {error.strerror or error}")
        chunk.append(payload)
        size += len(payload) if isinstance(payload, bytes) else 0
        if len(chunk) == CHUNK_ENTRIES or size > CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _prepare_chunk(medium: str, chunk: list[Payload], task: str) -> list[Result]:
    prepare = workload_part(medium, "samples").prepare
    return [each if isinstance(each, Unusable) else prepare(each, task) for each in chunk]


def _finished(chunk: list[Payload], future: Future[list[Result]]) -> Iterator[Result]:
    for payload, result in zip(chunk, future.result(), strict=True):
        untouched = isinstance(result, Usable) and result.encoded is None
        yield (
            result._replace(encoded=payload) if isinstance(result, Usable) and untouched else result
        )
