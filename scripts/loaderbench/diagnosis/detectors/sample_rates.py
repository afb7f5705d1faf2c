"""Files of different sample rates that arrive without being resampled."""

import re
from collections.abc import Iterator

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.evidence.loaders import Job, Loader
from loaderbench.diagnosis.findings import Fault, Finding

MIXED = Fault(
    "Its files have different sample rates ({rates}), and nothing resamples them, so they play at "
    "different speeds to the model.",
    "Resample each after reading it: `wave = soxr.resample(wave, rate, 16000)`.",
)
_RESAMPLES = re.compile(r"(?i)(resampl|interp|decimate).*\(\)")


def detect(loader: Loader, job: Job) -> Iterator[Finding]:
    rates = counts.details(loader.contents, counts.SAMPLE_RATE)
    if rates[1:] and not any(map(_RESAMPLES.search, loader.first.names)):
        listed = ", ".join(f"{count:,} of {int(rate):,} Hz" for rate, count in sorted(rates))
        is_left_to_the_step = any("esample" in each.call for each in loader.first.in_step)
        yield MIXED.found(not is_left_to_the_step, rates=listed)
