"""The medium of audio.

Audio is WAV, FLAC, MP3, Ogg or Opus, and a batch is mono float32 with a mapping of `targets` and
true `lengths`. Transcripts come from a table, a `.txt` file beside each recording, or the layout
`librispeech`. Audio with a transcript is never cut. Segments come from `offset` and `duration`, or
from Kaldi's lists, in which no command is run. They are stored without loss, from recordings of up
to 2 GiB decoded. A file is skipped if it is cut off, changes its rate, or is past an hour or 512
MiB, though Ogg and some MP3 files cannot show a cut. Tuned recipes decode only the part that is
kept.
"""

from collections.abc import Sequence

from loaderbench.workloads.medium import KEYS_FOR_FILES, Capability, Medium
from loaderbench_runtime.audio.processing import PROCESSING
from loaderbench_runtime.audio.transforms import TRANSFORMS
from loaderbench_runtime.processing import Steps


class Audio(Medium):
    name = "audio"
    capabilities = frozenset(
        {Capability.OWN_FUNCTION, Capability.SEGMENTS, Capability.VARYING_LENGTH}
    )
    suffixes = frozenset({"wav", "flac", "mp3", "opus", "ogg"})
    dataset_keys = KEYS_FOR_FILES
    extent_names = ("samples", "rate")
    generators = {"speech-like": 200_000}
    processing = PROCESSING
    transforms = TRANSFORMS
    default_transform = "waveform"
    content = "waveforms"
    tuned_decoder = "decodes only the part of a file that is kept"
    batch_description = (
        "Samples are float32, N x L. The targets are a mapping: `targets` has the labels or the "
        "transcripts, and `lengths` the true lengths. Audio with a transcript is whole, and padded "
        "to the batch's longest. Labels are a tensor of indices into `loader.classes`."
    )
    unit = "hours of audio"
    figures_for_functions = ("rate", "seconds")
    decoders = {
        "soundfile": ["soundfile", "soxr", "av>=18"],
        "torchcodec": ["torchcodec"],
        "pyav": ["av>=18"],
    }

    def sample_bytes(self, steps: Steps) -> int:
        return 4 * (steps[0].length or 0)

    def units_of(self, extent: Sequence[int], steps: Steps) -> float:
        """The hours of audio in a sample, without its padding."""
        return steps[0].true_length(*extent) / steps[0].rate / 3600


MEDIUM = Audio()
