"""Reads entries in the source's order and settles them on all cores, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future

from loaderbench.datasets.listing import Entry, Listing, Payload
from loaderbench.datasets.normalise import Settled, Unusable, settle

CHUNK_ENTRIES = 32
CHUNK_BYTES = 4 * 2**20

Result = Settled | Unusable


def settle_all(
    listing: Listing, entries: Iterable[Entry], pool: Executor, cores: int
) -> Iterator[Result]:
    """A result per entry, in order. Every `Settled` has its `jpeg`."""
    # Annotation tools and COCO give boxes in the pixels as stored.
    obey_exif = listing.task != "boxes"
    pending: deque[tuple[list[Payload], Future[list[Result]]]] = deque()
    for chunk in _chunks(listing, entries):
        pending.append((chunk, pool.submit(_settle_chunk, chunk, obey_exif)))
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


def _settle_chunk(chunk: list[Payload], obey_exif: bool) -> list[Result]:
    return [each if isinstance(each, Unusable) else settle(each, obey_exif) for each in chunk]


def _finished(chunk: list[Payload], future: Future[list[Result]]) -> Iterator[Result]:
    for payload, result in zip(chunk, future.result(), strict=True):
        untouched = isinstance(result, Settled) and result.jpeg is None
        yield result._replace(jpeg=payload) if isinstance(result, Settled) and untouched else result
