"""What "decoding alone" times for images."""

from loaderbench.workloads.images.turbo import decode_box, whole


def decode_whole(jpeg: bytes) -> None:
    decode_box(jpeg, whole)
