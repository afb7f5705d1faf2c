"""The start of a sequence, for `inspect`."""

from loaderbench.model.decoding import Decoding
from loaderbench.workloads.text.samples import ids_in

SHOWN_IDS = 24


def picture_of(data: bytes, decoding: Decoding) -> str:
    return ""


def text_of(data: bytes) -> str:
    return " ".join(map(str, ids_in(data)[:SHOWN_IDS])) + " …"
