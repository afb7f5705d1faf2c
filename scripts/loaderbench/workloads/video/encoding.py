"""Writes frames as H.264 in MP4."""

import io
from collections.abc import Iterable
from typing import Any

import av
from av.video.reformatter import VideoReformatter


def h264(frames: Iterable[tuple[Any, bool]], rate: Any, quality: int) -> bytes:
    """Encodes RGB arrays, each paired with whether it must be a keyframe. No others are."""
    converter = VideoReformatter()  # the one that frames share has threads, and hangs after a fork
    with av.open(output := io.BytesIO(), "w", "mp4") as container:
        settings = {"crf": str(quality), "preset": "veryfast", "forced-idr": "1"}
        settings["x264-params"] = "keyint=infinite:scenecut=0:threads=1"
        stream = container.add_stream("libx264", rate, settings)
        for number, (pixels, is_key) in enumerate(frames):
            if not number:  # halved chroma needs even sides
                stream.height, stream.width = (max(2, side - side % 2) for side in pixels.shape[:2])
            frame = av.VideoFrame.from_ndarray(pixels.copy(), "rgb24")
            frame = converter.reformat(
                frame, stream.width, stream.height, "yuv420p", dst_color_range="MPEG", threads=1
            )
            frame.pict_type = av.video.frame.PictureType["I" if is_key else "NONE"]
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return output.getvalue()
