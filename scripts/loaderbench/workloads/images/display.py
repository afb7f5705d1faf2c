"""A small picture of an image, for `inspect`."""

from PIL import Image

from loaderbench.workloads.images.survey import opened_small
from loaderbench.workloads.pictures import as_data_url
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.decoding import as_rgb


def shown(data: bytes, decoding: Decoding) -> tuple[str, str]:
    return as_data_url(as_rgb(opened_small(data) or Image.new("RGB", (1, 1)), decoding)), ""
