"""Clips that repeat one frame."""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

STILL = Fault(
    "{count:,} of {clips:,} clips are one frame, repeated.",
    "See that the frames' indices advance, and copy each frame if the decoder reuses its buffer: "
    "`frames.append(frame.copy())`.",
)


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    count, clips = loader.contents[counts.STILL_CLIPS], loader.contents[counts.CLIPS]
    if count >= max(4, clips / 10):  # a job may mix images in as clips
        yield STILL.found(count > clips / 2, count=count, clips=clips)
