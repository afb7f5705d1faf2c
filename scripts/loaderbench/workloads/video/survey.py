"""A picture of a video for `inspect`."""

from PIL import Image

from loaderbench.model.decoding import Decoding
from loaderbench.workloads.pictures import as_data_url
from loaderbench.workloads.video.pyav import PyAv, all_frames
from loaderbench.workloads.video.transforms import Clip


def picture_of(data: bytes, decoding: Decoding) -> str:
    video = PyAv(data)
    return as_data_url(Image.fromarray(video.scaled([video.count // 2], Clip())[0]))


def is_unusual(data: bytes) -> bool:
    """Whether the video is marked as rotated."""
    try:
        return bool(round(next(all_frames(data)).rotation / 90))
    except Exception:  # preparation will list it, with the reason
        return False
