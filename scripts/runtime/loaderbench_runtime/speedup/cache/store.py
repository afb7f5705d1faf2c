"""A bounded store that keeps what repeats and spares most time for each byte.

Its index is a header, a hash table of slots, and a list of the kept keys to draw victims from. A
slot without an entry records that a key was seen. Each record has a checksum, and counts as empty
without it. A shuffled epoch favours nothing, so an entry gives way only to a clearly better one.
"""

import os
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from loaderbench_runtime.memory_files import locked
from loaderbench_runtime.speedup.cache.blobs import PAGE, InMemory, OnDisk

LARGEST_ENTRY = 2**31 - 2 * PAGE  # which Linux reads or writes in one call
_HEADER, _SLOT, _KEY_BYTES = struct.Struct("<5Qd"), struct.Struct("<16sQIfQI"), 16
_SLOT_BYTES, _FIRST_SLOT, _SLOTS_SEARCHED = _SLOT.size + 4, 64, 8
_FORMAT = 1  # seeds the checksums, so that another format's index counts as empty
_SEEN, _WRITING, _WHOLE, _MAPPED = range(4)  # a mapped entry's pages can never be taken back
_CLEARLY_BETTER, _STALE_INTERVALS, _VICTIMS_TRIED = 2, 4, 4


@dataclass
class _Header:
    slots: int
    next_page: int  # pages are never used twice, so an entry's first one is its number too
    used: int  # bytes
    listed: int = 0
    clock: int = 0  # counts look-ups
    interval: float = 0  # the mean time on that clock, after which a key comes again


class _Slot(NamedTuple):
    key: bytes = b""
    page: int = 0
    size: int = 0
    seconds: float = 0  # that it spares
    last_seen: int = 0
    state: int = _SEEN


class Found(NamedTuple):
    buffer: Any  # None unless it was kept
    was_seen: bool
    clock: int


class Store:
    def __init__(self, bound: int, folder: Path | None, known_path: str) -> None:
        self.bound, self._folder = bound, folder
        self._blobs = OnDisk(folder) if folder else InMemory(bound, known_path)
        self._index = self._blobs.index.fileno()
        self._slots = min(2**25, max(64, bound // 4096))
        with self._header() as header:
            if folder and (header.used > bound or 16 * header.slots < self._slots):
                vars(header).update(vars(self._emptied()))  # it was made for a far other bound

    def __del__(self) -> None:
        if hasattr(self, "_blobs"):
            self._blobs.index.close()

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.bound, self._folder, f"/proc/{os.getpid()}/fd/{self._index}")

    def used_bytes(self) -> int:
        """Of the entries. The index takes under 2% of the bound besides."""
        with self._header() as header:
            return header.used - _index_bytes(header.slots)

    def has_room_for(self, size: int) -> bool:
        """Whether such an entry fits, if need be in place of one that is no longer asked for."""
        with suppress(OSError), self._header() as header:
            return self._make_room(header, _room_for(size), worth=0)
        return False

    def look_up(self, key: bytes) -> Found:
        with self._header() as header:
            header.clock += 1
            place, slot = self._slot_for(header, key)
            if slot.key:
                interval = header.clock - slot.last_seen
                header.interval += (interval - header.interval) / (64 if header.interval else 1)
            is_mapped = slot.state == _WHOLE and slot.size >= self._blobs.least_mapped
            state = _MAPPED if is_mapped else slot.state
            self._put(place, _Slot(key, slot.page, slot.size, slot.seconds, header.clock, state))
        buffer = None
        if state >= _WHOLE:
            try:
                buffer = self._blobs.read(slot.page, key, slot.size)
                if self._at(place).page != slot.page:  # it gave way while it was read
                    buffer = None
            except OSError:
                self.drop(key)
        return Found(buffer, bool(slot.key), header.clock)

    def is_new(self, key: bytes) -> bool:
        with self._header() as header:
            place, slot = self._slot_for(header, key)
            self._put(place, _Slot(key, last_seen=header.clock))
        return not slot.key

    def keep(self, key: bytes, size: int, seconds: float, buffers: Callable[[], list[Any]]) -> None:
        with self._header() as header:
            place, slot = self._slot_for(header, key)
            if not place or slot.state >= _WHOLE or size > min(self.bound, LARGEST_ENTRY):
                return
            self._remove(header, place, slot)  # whose writer may have been killed
            if not self._make_room(header, _room_for(size), seconds / size):
                return
            slot = _Slot(key, header.next_page, size, seconds, header.clock, _WRITING)
            header.next_page += _room_for(size) // PAGE
            header.used += _room_for(size)
            if header.listed < header.slots:
                os.pwrite(self._index, key, _list_place(header, header.listed))
                header.listed += 1
            self._write_header(header)  # first, so that a kill can only overstate what is used
            self._put(place, slot)
        state = _SEEN
        try:
            self._blobs.write(slot.page, key, buffers())
            state = _WHOLE
        finally:
            with self._header() as header:
                if self._at(place).page != slot.page:
                    self._blobs.free(slot.page, size)
                elif state == _WHOLE:
                    self._put(place, slot._replace(state=_WHOLE))
                else:
                    self._remove(header, place, slot)

    def drop(self, key: bytes) -> None:
        with self._header() as header:
            self._remove(header, *self._slot_for(header, key))

    def _make_room(self, header: _Header, room: int, worth: float) -> bool:
        tries = _VICTIMS_TRIED
        while header.used + room > self.bound and header.listed and tries:
            listed_at = _list_place(header, int.from_bytes(os.urandom(4), "big") % header.listed)
            place, slot = self._slot_for(header, os.pread(self._index, _KEY_BYTES, listed_at))
            is_stale = 0 < _STALE_INTERVALS * header.interval < header.clock - slot.last_seen
            is_worse = is_stale or _CLEARLY_BETTER * slot.seconds < worth * slot.size
            if slot.size and (slot.state == _MAPPED or not is_worse):
                tries -= 1
                continue
            self._remove(header, place, slot)
            header.listed -= 1
            last = os.pread(self._index, _KEY_BYTES, _list_place(header, header.listed))
            os.pwrite(self._index, last, listed_at)
        return header.used + room <= self.bound

    def _remove(self, header: _Header, place: int, slot: _Slot) -> None:
        if slot.size:
            self._put(place, _Slot(slot.key, last_seen=slot.last_seen))
            if slot.state != _MAPPED:
                self._blobs.free(slot.page, slot.size)
                header.used -= _room_for(slot.size)

    def _slot_for(self, header: _Header, key: bytes) -> tuple[int, _Slot]:
        """The key's place and slot, or an empty slot and a place for it, which is 0 if none is."""
        first = _FIRST_SLOT + int.from_bytes(key[:8], "little") % header.slots * _SLOT_BYTES
        records = os.pread(self._index, _SLOTS_SEARCHED * _SLOT_BYTES, first)
        if (start := records.find(key)) % _SLOT_BYTES == 0:
            return first + start, _slot_in(records[start : start + _SLOT_BYTES])
        best, oldest = 0, header.clock + 1
        for start in range(0, _SLOTS_SEARCHED * _SLOT_BYTES, _SLOT_BYTES):
            if not (slot := _slot_in(records[start : start + _SLOT_BYTES])).key:
                return first + start, slot
            if not slot.size and slot.last_seen < oldest:
                best, oldest = first + start, slot.last_seen
        return best, _Slot()

    def _at(self, place: int) -> _Slot:
        return _slot_in(os.pread(self._index, _SLOT_BYTES, place))

    def _put(self, place: int, slot: _Slot) -> None:
        if place:
            os.pwrite(self._index, _sealed(_SLOT.pack(*slot)), place)

    @contextmanager
    def _header(self) -> Iterator[_Header]:
        with locked(self._index):
            record = os.pread(self._index, _HEADER.size + 4, 0)
            header = _Header(*_HEADER.unpack(record[:-4])) if _is_whole(record) else self._emptied()
            yield header
            self._write_header(header)

    def _write_header(self, header: _Header) -> None:
        os.pwrite(self._index, _sealed(_HEADER.pack(*vars(header).values())), 0)

    def _emptied(self) -> _Header:
        self._blobs.clear()
        os.ftruncate(self._index, 0)
        return _Header(self._slots, _index_bytes(self._slots) // PAGE, _index_bytes(self._slots))


def _index_bytes(slots: int) -> int:
    return _room_for(_list_place(_Header(slots, 0, 0), slots))


def _room_for(size: int) -> int:
    return (size + 64) // PAGE * PAGE + PAGE  # with a checksum


def _list_place(header: _Header, number: int) -> int:
    return _FIRST_SLOT + (header.slots + _SLOTS_SEARCHED) * _SLOT_BYTES + number * _KEY_BYTES


def _sealed(record: bytes) -> bytes:
    return record + zlib.crc32(record, _FORMAT).to_bytes(4, "little")


def _is_whole(record: bytes) -> bool:
    return len(record) > 4 and _sealed(record[:-4]) == record


def _slot_in(record: bytes) -> _Slot:
    return _Slot(*_SLOT.unpack(record[:-4])) if _is_whole(record) else _Slot()


_stores = WeakValueDictionary[tuple[int, Path | None], Store]()


def store_of(bound: int, folder: Path | None = None, known_path: str = "") -> Store:
    """A process opens a store once, since closing any copy of a file would give up its lock."""
    store = _stores.get((bound, folder)) or Store(bound, folder, known_path)
    _stores[bound, folder] = store
    return store


def _reopened(bound: int, folder: Path | None, known_path: str) -> Store | None:
    """A spawned worker that cannot open it goes on without."""
    with suppress(OSError):
        return store_of(bound, folder, known_path)
    return None
