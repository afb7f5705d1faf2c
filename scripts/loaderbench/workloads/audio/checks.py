"""Compares waveforms that a loader delivered while timed with PyAV's decode, resampled by SciPy."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.signal import correlate, resample_poly

from loaderbench.model.store import StoredDataset
from loaderbench.model.trials import ContentCheck
from loaderbench.workloads.comparing import wrong_form
from loaderbench.workloads.contract import Kept
from loaderbench.workloads.fingerprints import fingerprints_of
from loaderbench_runtime.audio.decoders import by_pyav
from loaderbench_runtime.audio.transforms import Waveform
from loaderbench_runtime.containers import open_container
from loaderbench_runtime.processing import own_function
from loaderbench_runtime.spec import LoadSpec

# Errors are root mean squares, over that of the reference, in the band where resamplers agree.
LOSSLESS_TOLERANCE, LOSSY_TOLERANCE, SILENCE, BAND = 0.03, 0.3, 1e-3, 0.7
# Decoders differ in how much of a lossy codec's delay and padding they keep, by two MP3 frames.
CODEC_SLACK = 2400
BLANKS_COMPARED, AUDIBLE, FEW_ZEROS = 100, 0.01, 0.1


def obstacle(spec: LoadSpec) -> str | None:
    return None


def samples_to_keep(spec: LoadSpec) -> int:
    return 16


def form_fault(dtype: str, shape: list[int], sizes: Any, steps: Sequence[Any]) -> str | None:
    if own_function(steps):
        return None
    step = steps[0]
    wanted = step.length or max(step.true_length(*size) for size in sizes)
    if step.length is None and len(shape) == 1:  # decoders differ a little in a file's length
        slack = CODEC_SLACK * step.rate / min(rate for _samples, rate in sizes)
        wanted = shape[0] if abs(shape[0] - wanted) <= slack else wanted
    return wrong_form(dtype, shape, "torch.float32", [wanted])


def target_holds(delivered: Any, stored: Any, size: tuple[int, int], steps: Sequence[Any]) -> bool:
    """Whether the target is the stored one, and comes with the true length."""
    match delivered:
        case [target, int(length)] if target == stored:
            slack = CODEC_SLACK * steps[0].rate / size[1]
            return bool(own_function(steps) or abs(length - steps[0].true_length(*size)) <= slack)
    return False


def check_content(kept: Sequence[Kept], steps: Sequence[Any]) -> ContentCheck:
    found = {
        e.id: fault
        for e in kept
        if (fault := compare(e.encoded, e.delivered, e.target[1], steps[0]))
    }
    count = (
        f"{len(found)} of {len({each.id for each in kept})} waveforms compared with the reference"
    )
    faults = [f"wrong samples in {count} (id {n}: {fault})" for n, fault in found.items()]
    return ContentCheck(len(kept), list(found), None, faults[:1])


def fingerprint_fault(
    ids: Sequence[int], fingerprints: Any, dataset: StoredDataset, steps: Sequence[Any]
) -> str | None:
    silent = np.flatnonzero(~fingerprints.any(axis=1)).tolist()
    step, sizes = steps[0], map(dataset.index.extent_of, range(len(dataset)))
    longest = step.length or max(step.true_length(*size) for size in sizes)
    for place in random.SystemRandom().sample(silent, min(len(silent), BLANKS_COMPARED)):
        wanted = _reference(dataset.encoded(ids[place]), step)[0]
        # Whole audio is padded to its batch's longest, so its values may be from any places.
        is_sure = step.length or (2 * len(wanted) > longest and np.mean(wanted == 0) < FEW_ZEROS)
        values = fingerprints_of([_padded(wanted[:longest], longest)])
        if is_sure and np.sum(np.abs(values) > AUDIBLE) > 1:
            return f"silence was delivered for id {ids[place]}, which is not silent"
    return None


def _reference(encoded: bytes, step: Waveform) -> tuple[Any, int, bool]:
    """The reference waveform, the file's own rate, and whether its codec is lossless."""
    with open_container(encoded) as container:
        rate, codec = next(container.decode(audio=0)).rate, container.streams.audio[0].codec.name
    samples = resample_poly(
        by_pyav(encoded, None, step.seconds and step.seconds + 1), step.rate, rate
    )
    return samples[: step.length], rate, codec.startswith(("pcm", "flac"))


def _padded(samples: Any, length: int) -> Any:
    return np.pad(samples, (0, length - len(samples)))


def compare(encoded: bytes, delivered: Any, length: int, step: Waveform) -> str | None:
    """What is wrong with it, if anything."""
    wanted, rate, is_lossless = _reference(encoded, step)
    slack = 2 * max(1, step.rate // rate) if is_lossless else CODEC_SLACK * step.rate // rate
    if abs(length - len(wanted)) > slack:
        return f"it has {length:,} samples and not {len(wanted):,}, as at a wrong sample rate"
    if delivered[length:].any():
        return "its padding is not silent"
    got, lag = delivered[:length], 0
    if not is_lossless and length:
        lags = np.arange(1 - len(wanted), length)
        lag = lags[np.where(np.abs(lags) <= slack, correlate(got, wanted), -np.inf).argmax()]
    got, wanted = got[max(0, lag) :], wanted[max(0, -lag) :]
    count = max(1, min(len(got), len(wanted)))
    difference, whole = (np.fft.rfft(_padded(each[:count], count)) for each in (got, wanted))
    difference = (difference - whole)[: 1 + int(BAND * min(1, rate / step.rate) * len(whole))]
    error = np.linalg.norm(difference) / (np.linalg.norm(whole) + SILENCE * count)
    is_close = error <= (LOSSLESS_TOLERANCE if is_lossless else LOSSY_TOLERANCE)
    return None if is_close else f"it is off by {error:.0%} of the signal"
