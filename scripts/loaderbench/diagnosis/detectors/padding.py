"""Batches that are largely padding.

Over 30% is always a reminder.
"""

from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

MUCH_PADDING = Fault(
    "{share:.0%} of the batches is padding.",
    "Batch samples of like length together, or pack them, and pad only to the batch's longest.",
)
MOSTLY_SILENCE = Fault(
    "{share:.0%} of the audio is padding{unmasked}.",
    "Pad only to the batch's longest, and pass the lengths or an attention mask to the model.",
)
LEAST_SHARE, MOST_OF_AUDIO = 0.3, 0.6


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    if (share := counts.padding_share(loader.contents) or 0) > LEAST_SHARE:
        yield MUCH_PADDING.suspected(share=share)
    seen = loader.contents
    if (share := seen[counts.AUDIO_PADDING] / max(1, seen[counts.AUDIO_PLACES])) > MOST_OF_AUDIO:
        unmasked = (
            "" if seen[counts.HAS_LENGTHS] else ", and the batch does not say where it begins"
        )
        yield MOSTLY_SILENCE.found(bool(unmasked), share=share, unmasked=unmasked)
