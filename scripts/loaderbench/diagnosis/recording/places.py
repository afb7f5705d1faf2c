"""Names what a stack is doing: the user's line, the step of a pipeline, and the decoder's call."""

import linecache
import os
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice
from types import CodeType, FrameType

from loaderbench.diagnosis.events import COLLATION, DECODING, OPENING, SHORTCUTS, TO_FLOATS, Place
from loaderbench.diagnosis.inspection.blame import is_ours, is_users

# Functions that only pass a call on, so that their names would tell nothing.
_PLUMBING = {"__getitem__", "__getitems__", "__iter__", "__next__", "fetch", "<listcomp>"}
_PLUMBING |= {"_call_impl", "_wrapped_call_impl", "default_loader", "wrapper", "<genexpr>"}
_CONTAINER = re.compile("Compose|Sequential|OneOf|SomeOf|Random(Apply|Choice|Order)$|^Standard")
DECODERS = re.compile(
    r"/(PIL(?=/(ImageFile|\w+ImagePlugin)\.py)|torchcodec|decord|nibabel|h5py|imageio|tifffile"
    r"|pydicom|SimpleITK|soundfile|audioread|scipy(?=/io/)|torchaudio(?=/_(backend|torchcodec)|/__init__)"
    r"|torchvision(?=/io/)|numpy(?=/lib/_?(npyio|format)))"
    r"[/.]"
)
_NATIVE_DECODING = re.compile(r"imread|imdecode|\.decode$")
_OPENING = re.compile(r"(^|\.)(open|stat|exists|isfile|read|read_bytes|fromfile)$")
_TO_FLOATS = ("ToTensor", "Normalize", "ToDtype", "ConvertImageDtype", "ToFloat", "MaybeToTensor")
_PUT_OFF = {
    "images/valid_jpeg.py": (f"{SHORTCUTS}, in decoding", DECODING),
    "images/arrays.py": (f"{SHORTCUTS}, in resizing and mirroring", ""),
}
_PILLOW = ("/PIL/", "/torchvision/transforms/")


def place_of(stack: Sequence[FrameType]) -> Place:
    """`stack` is from the outermost call."""
    files = [each.f_code.co_filename for each in stack]
    users = [n for n, file in enumerate(files) if is_users(file)]
    inner = stack[users[-1] + 1 if users else 0 :]
    is_shortcut = any("/speedup/libraries/" in each.f_code.co_filename for each in inner)
    inner = [each for each in inner if _is_a_library(each.f_code.co_filename)]
    last = inner[-1] if inner else stack[users[-1] if users else -1]
    step, native = _step_in(inner), _call_at(last.f_code, last.f_lasti, last.f_lineno or 0)
    work, detail = _work_in(inner, native)
    work = work or (TO_FLOATS if step in _TO_FLOATS else "")
    if is_shortcut and (put_off := _put_off_work(files)):
        (step, work), detail = put_off, ""
    elif is_shortcut and not step:
        step = SHORTCUTS
    elif not step and not work:
        step = next((_name(each) for each in inner if each.f_code.co_name not in _PLUMBING), "")
    line = ""
    if users:
        frame = stack[users[-1]]
        line = f"{os.path.abspath(files[users[-1]])}:{frame.f_lineno} in {frame.f_code.co_name}"
    call = ", in ".join(filter(None, [step, detail])) or native
    call = call or ("" if line and not inner else _name(last))  # the line names its own function
    is_pillows = any(part in file for file in files for part in _PILLOW)
    return Place(line, call, work, is_pillows and not call.startswith(SHORTCUTS))


def _put_off_work(files: Sequence[str]) -> tuple[str, str] | None:
    """Decoding and resizing that `faster` has put off, for which a later step is not to blame."""
    for file in reversed(files):
        if found := _PUT_OFF.get(file.rpartition("/loaderbench_runtime/")[2]):
            return found
    return None


def _is_a_library(file: str) -> bool:
    return not is_ours(file) and not file.startswith("<")


def _step_in(frames: Sequence[FrameType]) -> str:
    """The transform that the innermost Compose, of whichever library, has called."""
    step = ""
    for frame in frames:
        if frame.f_code.co_name in ("__call__", "forward") and "self" in frame.f_code.co_varnames:
            name = type(frame.f_locals.get("self")).__name__
            step = "" if _CONTAINER.search(name) else step or name
    return step


def _work_in(frames: Sequence[FrameType], native: str) -> tuple[str, str]:
    """The kind of work, and the call that does it."""
    decoders = [(e, found[1]) for e in frames if (found := DECODERS.search(e.f_code.co_filename))]
    is_reading = _OPENING.search(native) or native.endswith("sf_open")
    if decoders and not (is_reading and "open" in native):
        return DECODING, f"{decoders[0][1]}'s {_name(decoders[0][0])}"
    if is_reading:
        return OPENING, native
    if _NATIVE_DECODING.search(native):
        return DECODING, native
    if any(each.f_code.co_name == "default_collate" for each in frames):
        return COLLATION, "default_collate"
    return "", native if native.startswith("cv2.") else ""


@lru_cache(maxsize=4096)
def _call_at(code: CodeType, instruction: int, line: int) -> str:
    """The name of the function that an instruction calls, such as `cv2.imread`, by its source."""
    text = linecache.getline(code.co_filename, line)
    if hasattr(code, "co_positions"):  # before Python 3.11, the line's first call stands for it
        _first, last, begin, end = next(islice(code.co_positions(), instruction // 2, None))
        text = text[begin : end if last == line else None]
    while (outer := re.sub(r"\([^()]*\)|\[[^][]*\]", "!", text)) != text:
        text = outer
    names = re.findall(r"([\w.]+)[!(]", text)
    return names[-1].removeprefix("self.").lstrip(".") if names else ""


def _name(frame: FrameType) -> str:
    return getattr(frame.f_code, "co_qualname", frame.f_code.co_name)
