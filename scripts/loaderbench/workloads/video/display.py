"""A picture of a video for `inspect`."""

from PIL import Image

from loaderbench.workloads.pictures import as_data_url
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.video.pyav import PyAv
from loaderbench_runtime.video.transforms import Clip


def shown(data: bytes, decoding: Decoding) -> tuple[str, str]:
    video = PyAv(data)
    return as_data_url(Image.fromarray(video.scaled([video.count // 2], Clip())[0])), ""
