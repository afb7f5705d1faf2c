"""The members of NumPy's archives, remembered."""

from typing import Any

from loaderbench_runtime.speedup.cache.calls import PureCall
from loaderbench_runtime.speedup.cache.files import identity_of
from loaderbench_runtime.speedup.cache.functions import remembering


def _identity(given: Any) -> Any:
    archive, key = given
    # An archive in memory would be hashed whole for each member.
    file = identity_of(archive.zip.fp.fileno())
    member = archive.zip.NameToInfo.get(key) or archive.zip.NameToInfo[f"{key}.npy"]
    return file, key, member.CRC, member.header_offset


def _member(library: Any, archive: Any, key: Any) -> Any:
    call = PureCall("numpy.load", identity_of=_identity)
    return call.result((archive, key), lambda: library(archive, key))


PATCHES = [
    remembering(module, "NpzFile.__getitem__", _member)
    for module in ("numpy.lib._npyio_impl", "numpy.lib.npyio")  # in NumPy 2 and 1
]
