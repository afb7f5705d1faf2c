"""The user's transform of a waveform. The last axis of what it gives is time."""

import math
from typing import Any

import torch
from torch.nn.functional import pad

from loaderbench_runtime.own_function import applied
from loaderbench_runtime.processing import Steps, own_function


def transformed(samples: Any, target: Any, steps: Steps) -> tuple[torch.Tensor, Any]:
    """Pads a waveform as its step says. The target comes with the true length of the result."""
    whole = pad(torch.from_numpy(samples), (0, (steps[0].length or len(samples)) - len(samples)))
    if not (function := own_function(steps)):
        return whole, (target, len(samples))
    made = torch.atleast_1d(applied(function, whole))
    return made, (target, math.ceil(made.shape[-1] * len(samples) / len(whole)))
