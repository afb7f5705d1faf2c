"""Reads entries in the source's order and prepares them on all cores, in bounded memory."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any

from loaderbench.model.datasets import DatasetSpec
from loaderbench.sources.listing import Entry, Listing, Payload
from loaderbench.workloads.contract import Unusable, Usable
from loaderbench.workloads.medium import medium_named

CHUNK_ENTRIES = 32
CHUNK_BYTES = 4 * 2**20

Result = Usable | Unusable


def prepare_all(
    spec: DatasetSpec, listing: Listing, entries: Iterable[Entry], pool: Executor, cores: int
) -> Iterator[Result]:
    """A result per entry, in order. Every `Usable` has its `encoded`."""
    pending: deque[tuple[list[Payload], Future[list[Result]]]] = deque()
    # Boxes in pixels refer to the image as it is stored, and those in shares to the upright one.
    task = "labels" if listing.boxes_are_shares else listing.task
    for chunk in _chunks(listing, entries):
        pending.append((chunk, pool.submit(_prepare_chunk, spec, chunk, task, listing.value_range)))
        if len(pending) > 2 * cores:
            yield from _finished(*pending.popleft())
    while pending:
        yield from _finished(*pending.popleft())


def prepare_in_turn(
    spec: DatasetSpec, listing: Listing, entries: Iterable[Entry]
) -> Iterator[Result]:
    """The same on one core."""
    with ThreadPoolExecutor(1) as thread:
        yield from prepare_all(spec, listing, entries, thread, 1)


def _chunks(listing: Listing, entries: Iterable[Entry]) -> Iterator[list[Payload]]:
    chunk: list[Payload] = []
    size = 0
    for payload in payloads_of(listing, entries):
        chunk.append(payload)
        size += len(payload) if isinstance(payload, bytes) else getattr(payload, "nbytes", 0)
        if len(chunk) == CHUNK_ENTRIES or size > CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def payloads_of(listing: Listing, entries: Iterable[Entry]) -> Iterator[Payload]:
    def read(entry: Entry) -> Payload:
        try:
            return listing.read(entry.place)
        except OSError as error:
            return Unusable(f"unreadable: {error.strerror or error}")

    if listing.readers == 1:
        yield from map(read, entries)
        return
    asked: deque[Future[Payload]] = deque()
    with ThreadPoolExecutor(listing.readers) as threads:
        for entry in entries:
            asked.append(threads.submit(read, entry))
            if len(asked) > 2 * listing.readers:
                yield asked.popleft().result()
        yield from (each.result() for each in asked)


def _prepare_chunk(
    spec: DatasetSpec, chunk: list[Payload], task: str, value_range: Any
) -> list[Result]:
    return [
        each if isinstance(each, Unusable) else _prepared(spec, each, task, value_range)
        for each in chunk
    ]


def _prepared(spec: DatasetSpec, payload: Payload, task: str, value_range: Any) -> Result:
    result = (
        medium_named(spec.medium).preparation().prepare(payload, task, spec.keep_bytes, value_range)
    )
    if spec.short_side and isinstance(result, Usable):
        shrunk = medium_named(spec.medium).shrinking().shrunk
        return shrunk(result, result.encoded or payload, spec.short_side)
    return result


def _finished(chunk: list[Payload], future: Future[list[Result]]) -> Iterator[Result]:
    for payload, result in zip(chunk, future.result(), strict=True):
        untouched = isinstance(result, Usable) and result.encoded is None
        yield (
            result._replace(encoded=payload) if isinstance(result, Usable) and untouched else result
        )
