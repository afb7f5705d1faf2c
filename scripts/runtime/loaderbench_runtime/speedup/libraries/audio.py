"""The readers and resamplers of soundfile, librosa, torchaudio, soxr and SciPy, remembered."""

from loaderbench_runtime.speedup.cache.functions import decoder, step

_RESAMPLERS = ("soxr", "scipy", "resampy", "samplerate")  # among which librosa chooses
_TORCHAUDIO = "torchaudio.functional.functional"
PATCHES = [
    decoder("soundfile", "read", "file"),
    decoder("librosa.core.audio", "load", "path", "soundfile", *_RESAMPLERS),
    decoder("torchaudio", "load", "uri", "torchcodec", "soundfile"),
    step("librosa.core.audio", "resample", "y", *_RESAMPLERS),
    step("soxr", "resample", "x"),
    step("scipy.signal", "resample_poly", "x"),
    step(_TORCHAUDIO, "resample", "waveform", "torch"),
    step(_TORCHAUDIO, "_apply_sinc_resample_kernel", "waveform", "torch"),  # for the module
]
