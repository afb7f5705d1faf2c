"""Reads of compressed HDF5 datasets, remembered."""

from typing import Any

from loaderbench_runtime.speedup.cache.calls import PureCall
from loaderbench_runtime.speedup.cache.files import identity_of
from loaderbench_runtime.speedup.cache.functions import remembering
from loaderbench_runtime.speedup.cache.values import UnknownValueError


def _identity(given: Any) -> Any:
    dataset, rows = given
    file = dataset.file
    # A file that is open for writing may change with no trace on the disk.
    if file.mode != "r" or file.swmr_mode or file.driver != "sec2":
        raise UnknownValueError(dataset.name)
    return identity_of(file.id.get_vfd_handle()), dataset.name or dataset, rows


def _read(library: Any, dataset: Any, /, *arguments: Any, **keywords: Any) -> Any:
    if not dataset.compression:  # it is read as quickly as from the cache
        return library(dataset, *arguments, **keywords)
    places = arguments[0] if arguments and type(arguments[0]) is tuple else arguments[:1]
    rows = [each for each in places if type(each) is not slice]  # a slice is often a random patch
    call = PureCall("h5py.Dataset", (arguments, keywords), identity_of=_identity)
    return call.result((dataset, rows), lambda: library(dataset, *arguments, **keywords))


PATCHES = [remembering("h5py", "Dataset.__getitem__", _read)]
