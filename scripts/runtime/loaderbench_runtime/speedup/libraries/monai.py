"""The steps of a MONAI Compose before its first random one, remembered as one call."""

import re
import sys
from contextlib import suppress
from functools import partial
from itertools import takewhile
from typing import Any

from loaderbench_runtime.speedup.cache.calls import PureCall
from loaderbench_runtime.speedup.cache.files import identity_of
from loaderbench_runtime.speedup.cache.functions import remembering
from loaderbench_runtime.speedup.cache.values import Description, UnknownValueError

# Others save files, print, or call the user's functions.
_PURE = re.compile(
    "(LoadImage|EnsureChannelFirst|EnsureType|AsChannelLast|CastToType|ToTensor|ToNumpy|Identity"
    "|Orientation|Spacing|Resize|ResampleToMatch|Zoom|Flip|Rotate|Rotate90|Transpose|SqueezeDim"
    "|(Scale|Normalize|Threshold|Shift|StdShift|Mask)Intensity|ScaleIntensityRange(Percentiles)?"
    "|AdjustContrast|GaussianSmooth|HistogramNormalize|CropForeground|ResizeWithPadOrCrop"
    "|(Spatial|CenterSpatial|CenterScale)Crop|(Spatial|Border|Divisible)Pad|RepeatChannel"
    "|(Concat|Copy|Delete|Select)Items|AsDiscrete|MapLabelValue|LabelToMask|FgBgToIndices"
    "|ClassesToIndices|ConvertToMultiChannelBasedOnBratsClasses)d?"
)
# Other formats, and DICOM's series, read further files whose changes would go unseen.
_ONE_FILE = (".nii", ".nii.gz", ".mha", ".npy", ".npz", ".png", ".jpg", ".jpeg", ".bmp")
_READERS = ("torch", "nibabel", "itk", "PIL", "scipy", "skimage")


def _state_of(part: Any) -> Any:
    """A reader notes the last files that it read, and a step makes `_tracing` when first asked."""
    state = {
        name: each for name, each in vars(part).items() if name not in ("filenames", "_tracing")
    }
    return state, getattr(part, "tracing", None)


def _is_pure(step: Any) -> bool:
    if type(step).__module__.startswith("monai.") and _PURE.fullmatch(type(step).__name__):
        with suppress(Exception):
            return bool(Description(step, "monai", state_of=_state_of))
    return False


def _with_files(steps: list[Any], data: Any) -> Any:
    paths = []
    for step in steps:
        if type(step).__name__ == "LoadImaged":
            paths += [data[key] for key in step.keys if key in data or not step.allow_missing_keys]
        elif type(step).__name__ == "LoadImage":
            paths.append(data)
    paths = [p for each in paths for p in (each if type(each) in (list, tuple) else [each])]
    files = [identity_of(each) for each in paths]
    if not all(file[0].lower().endswith(_ONE_FILE) for file in files):
        raise UnknownValueError("it may read further files")
    return data, files


def _with_ids(value: Any, other_id: Any) -> Any:
    """MONAI notes the `id` of each step that it applies, which holds in one process only."""
    if type(value) is list:
        return [_with_ids(each, other_id) for each in value]
    if type(value) is not dict:
        return value
    is_step = "class" in value
    return {
        k: other_id(v) if is_step and k == "id" else _with_ids(v, other_id)
        for k, v in value.items()
    }


def _parts_of(ids: list[int], value: Any) -> Any:
    if type(value) is not sys.modules["monai.data"].MetaTensor:
        return None
    # "none" is MONAI's own mark for a step that can no longer be told, and is accepted for any.
    applied = _with_ids(value.applied_operations, lambda n: ids.index(n) if n in ids else "none")
    return value.as_tensor(), vars(value) | {"_applied_operations": applied}


def _build(ids: list[int], parts: Any) -> Any:
    tensor, attributes = parts
    applied = _with_ids(attributes["_applied_operations"], lambda n: n if n == "none" else ids[n])
    made = tensor.as_subclass(sys.modules["monai.data"].MetaTensor)
    vars(made).update(attributes, _applied_operations=applied)
    return made


def _execute(library: Any, data: Any, *arguments: Any, **options: Any) -> Any:
    # Lazy steps are merged with the later ones, and so round otherwise.
    is_plain = not arguments and options.get("lazy") is False and not options.get("log_stats")
    start, end, steps = options.get("start"), options.get("end"), options.get("transforms", ())
    if not is_plain or type(start) is not int or not 0 <= start <= (end or start) <= len(steps):
        return library(data, *arguments, **options)
    if not (fixed := list(takewhile(_is_pure, steps[start:end]))):
        return library(data, **options)
    parts = Description(fixed, "monai", state_of=_state_of).objects
    ids = [id(each) for each in parts if hasattr(each, "tracing")]
    others = {n: each for n, each in options.items() if n not in ("transforms", "start", "end")}
    settings = fixed, others, sys.modules["monai.data"].get_track_meta()
    call = PureCall("monai.Compose", settings, _READERS, state_of=_state_of, may_draw=True)
    call.parts_of, call.build = partial(_parts_of, ids), partial(_build, ids)
    if type(fixed[0]).__name__.startswith("LoadImage"):
        call.identity_of = partial(_with_files, fixed)
    elif any(type(each).__name__.startswith("LoadImage") for each in fixed):
        return library(data, **options)
    middle = start + len(fixed)
    data = call.result(data, lambda: library(data, **options | {"end": middle}))
    return library(data, **options | {"start": middle})


PATCHES = [remembering("monai.transforms.compose", "execute_compose", _execute)]
