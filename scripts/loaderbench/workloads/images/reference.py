"""What "decoding alone" times for images."""

from loaderbench.model.decoding import Decoding
from loaderbench.workloads.images.turbo import decode_box, whole


def decode_whole(encoded: bytes, decoding: Decoding) -> None:
    decode_box(encoded, whole, decoding=decoding)
