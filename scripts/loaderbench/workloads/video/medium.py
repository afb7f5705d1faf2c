"""The medium of video.

Video is MP4, MOV, MKV, WebM or AVI, and a batch is uint8 of N x 3 x 16 x 224 x 224. The stride
counts frames, and a short video repeats its last one. A file is skipped if it is cut off, changes
its size, or is past 100,000 frames, 8,192 pixels a side, a shape of 8 to 1 or 512 MiB. Its bytes
are held two or three times over, so cut hours of video into parts.

Tuned `pyav` and `decord` scale while they decode. torchcodec 0.10 ignores a rotation, so it gets a
re-encoded copy of such files. It is one frame early on AVI with B-frames. decord 0.6 gives wrong
frames there and for H.264 with open groups of pictures, and is then `invalid`.
"""

from collections.abc import Sequence

from loaderbench.workloads.medium import KEYS_FOR_FILES, Capability, Medium
from loaderbench_runtime.processing import Steps, own_function
from loaderbench_runtime.video.processing import PROCESSING
from loaderbench_runtime.video.transforms import DECODERS_WITHOUT_ROTATION, TRANSFORMS


class Video(Medium):
    name = "video"
    capabilities = frozenset({Capability.AUDIT, Capability.OWN_FUNCTION, Capability.REENCODING})
    suffixes = frozenset({"mp4", "m4v", "mov", "mkv", "webm", "avi"})
    dataset_keys = KEYS_FOR_FILES
    extent_names = ("width", "height")
    generators = {"video-like": 150_000, "video-markers": 40_000}
    processing = PROCESSING
    transforms = TRANSFORMS
    default_transform = "frames"
    content = unit = "frames"
    tuned_decoder = "starts at the nearest keyframe, and does less work on each frame"
    batch_description = (
        "Samples are uint8, N x 3 x T x H x W. Labels are a tensor of indices into "
        "`loader.classes`."
    )
    batch_divisor = 8
    figures_for_functions = ("frames", "stride", "short_side")
    marker_count = 32
    decoders = {"pyav": ["av>=18"], "torchcodec": ["torchcodec>=0.10"], "decord": ["decord"]}
    decoders_without_rotation = DECODERS_WITHOUT_ROTATION

    def transform_fault(self, steps: Steps) -> str | None:
        if (clip := steps[0]).size > clip.short_side and not own_function(steps):
            return f"size ({clip.size}) must not be past short_side ({clip.short_side})."
        return None

    def sample_bytes(self, steps: Steps) -> int:
        return 3 * steps[0].frames * steps[0].size ** 2

    def units_of(self, extent: Sequence[int], steps: Steps) -> float:
        return steps[0].frames


MEDIUM = Video()
