"""nibabel's reads of compressed volumes, remembered. It maps the others, which costs little."""

from typing import Any

from loaderbench_runtime.speedup.cache.calls import PureCall
from loaderbench_runtime.speedup.cache.files import identity_of
from loaderbench_runtime.speedup.cache.functions import remembering


def _unscaled(library: Any, proxy: Any, slicer: Any) -> Any:
    path = proxy.file_like
    is_compressed = type(path) is str and path.endswith((".gz", ".mgz", ".bz2", ".zst"))
    if not is_compressed or hasattr(proxy, "_opener"):  # which may hold an earlier file of the name
        return library(proxy, slicer)
    settings = slicer, proxy.shape, proxy.dtype, proxy.offset, proxy.order
    call = PureCall("nibabel.ArrayProxy", settings, identity_of=identity_of)
    return call.result(path, lambda: library(proxy, slicer))


PATCHES = [remembering("nibabel.arrayproxy", "ArrayProxy._get_unscaled", _unscaled)]
