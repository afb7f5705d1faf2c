"""The work on data that the training thread does itself, outside any DataLoader."""

import inspect
import re
import sys
from collections.abc import Sequence
from functools import cache
from types import CodeType, FrameType

from loaderbench.diagnosis.events import Place
from loaderbench.diagnosis.inspection.blame import is_ours
from loaderbench.diagnosis.recording.input_lines import InputLines
from loaderbench.diagnosis.recording.places import place_of
from loaderbench.diagnosis.recording.sampler import sampler, stack_from

_PREPROCESSING = re.compile(
    r"/transformers/.*(image_processing|tokenization|feature_extraction|processing)_\w+\.py"
    r"|/(torchvision|torchaudio|monai)/transforms/|/(albumentations|kornia/augmentation|timm/data)/"
    r"|/(soundfile\.py|librosa/|torchcodec/|PIL/ImageFile\.py)"
)
_PREFETCHER = re.compile(r"^_*(next|preload|prefetch)")


class StepProfile:
    def __init__(self, thread: int) -> None:
        self.thread = thread
        self.input_lines: InputLines | None = None  # of a loop without a DataLoader
        self._wrappers, self._training = set[CodeType](), set[CodeType]()
        self._seconds: dict[Place, float] = {}
        sampler().looks.append(self._look)

    def note_request(self) -> None:
        """Learns which functions stand between the training loop and next()."""
        for frame in reversed(stack_from(sys._getframe())):
            code = frame.f_code
            if is_ours(code.co_filename):
                continue
            is_wrapper = code.co_flags & inspect.CO_GENERATOR or _PREFETCHER.match(code.co_name)
            if not is_wrapper or code in self._training:
                return
            if code not in self._wrappers and "/tqdm/" not in code.co_filename:
                self._wrappers.add(code)
                sampler().look_closely()

    def note_step(self) -> None:
        """A generator that trains is no wrapper of a loader."""
        self._training |= {each.f_code for each in stack_from(sys._getframe())}
        self._wrappers -= self._training

    def take(self) -> dict[Place, float]:
        seconds, self._seconds = self._seconds, {}
        return seconds

    def _look(self, seconds: float) -> None:
        stack = stack_from(sys._current_frames().get(self.thread))
        if any(_is_timed_exactly(each.f_code) for each in stack):
            return
        if self._is_data_work(stack):
            place = place_of(stack)
            self._seconds = self._seconds | {place: self._seconds.get(place, 0) + seconds}

    def _is_data_work(self, stack: Sequence[FrameType]) -> bool:
        if any(e.f_code in self._wrappers or _preprocesses(e.f_code.co_filename) for e in stack):
            return True
        return bool(self.input_lines and self.input_lines.are_running(stack))


@cache
def _preprocesses(file: str) -> bool:
    return bool(_PREPROCESSING.search(file))


def _is_timed_exactly(code: CodeType) -> bool:
    return code.co_name in ("hooked", "timed_wait") and is_ours(code.co_filename)
