"""Prepares each video once: decodes all of it, and re-encodes a rotated one if that is asked."""

from functools import partial
from typing import Any

from loaderbench.workloads.containers import cut_off, prepared, untouched
from loaderbench.workloads.contract import Unusable, Usable
from loaderbench.workloads.video.encoding import h264
from loaderbench_runtime.containers import open_container
from loaderbench_runtime.video.pyav import PyAv, Upright, all_frames, video_stream
from loaderbench_runtime.video.transforms import Clip

MAX_FRAMES, MAX_SIDE, MAX_SHAPE = 100_000, 8192, 8
CONVERTED_QUALITY = 16


def prepare(
    payload: Any, task: str, keep_bytes: bool = True, value_range: Any = None
) -> Usable | Unusable:
    if task == "boxes":
        return Unusable("boxes are for images")
    return prepared(payload, "a video", partial(_examined, keep_bytes=keep_bytes))


def _examined(data: bytes, keep_bytes: bool) -> Usable | Unusable:
    with open_container(data) as container:
        if not (stream := video_stream(container)):
            return Unusable("no video stream")
        size, rate = (stream.width, stream.height), stream.average_rate or 30
        if fault := _beyond_limits(*size) or _incomplete(container):
            return fault
    video, times, turns = PyAv(data), list[Any](), 0
    if not 0 < video.count <= MAX_FRAMES:
        return Unusable(f"it has {video.count:,} frames, and the limit is 1 to {MAX_FRAMES:,}")
    for frame in video.in_order():
        if (frame.width, frame.height) != size:
            return Unusable("the size of its frames changes")
        if not times:  # a file can decode, and yet have colours that FFmpeg cannot convert
            Upright(Clip())(frame)
        times.append(frame.pts)
        turns = round(frame.rotation / 90)
    if len(times) != video.count or times != (video.times or times):
        return Unusable(f"its {video.count:,} packets do not decode to one frame each, in order")
    if not turns or keep_bytes:
        kept = untouched(data, size[::-1] if turns % 2 else size, "rotation" if turns else None)
        return kept._replace(rotates=bool(turns))
    upright = Upright()
    turned = h264(((upright(f), f.key_frame) for f in all_frames(data)), rate, CONVERTED_QUALITY)
    found = _examined(turned, keep_bytes=True)
    return (
        found._replace(encoded=turned, conversion="rotation")
        if isinstance(found, Usable)
        else found
    )


def _beyond_limits(width: int, height: int) -> Unusable | None:
    if max(width, height) > min(MAX_SIDE, MAX_SHAPE * min(width, height)):
        return Unusable(
            f"{width:,} x {height:,} pixels is past the limit of {MAX_SIDE:,} a side, or of "
            f"{MAX_SHAPE} to 1"
        )
    return None


def _incomplete(container: Any) -> Unusable | None:
    """Finds a cut-off file by the packets of all streams, since its sound may outlast its
    picture.
    """
    end_s = 0.0
    for packet in container.demux():
        if packet.is_corrupt:
            return Unusable("cut off or damaged within a frame")
        if (time := packet.dts if packet.pts is None else packet.pts) is not None:
            end_s = max(end_s, float((time + (packet.duration or 0)) * packet.time_base))
    return cut_off(end_s, (container.duration or 0) / 1e6)
