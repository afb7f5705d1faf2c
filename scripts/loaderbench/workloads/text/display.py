"""The start of a sequence, for `inspect`."""

from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.text.ids import ids_in

SHOWN_IDS = 24


def shown(data: bytes, decoding: Decoding) -> tuple[str, str]:
    return "", " ".join(map(str, ids_in(data)[:SHOWN_IDS])) + " …"
