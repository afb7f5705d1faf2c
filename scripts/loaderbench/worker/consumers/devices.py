"""Where a real model runs: how batches get there, and how its steps are timed.

On a GPU, batches are pinned and copied on a stream of their own. Steps run under autocast and are
timed by CUDA events, so what a loader's kernels add to them counts as a stall.
"""

import math
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from typing import Any

import torch

from loaderbench.model.consumers import Device, Steps
from loaderbench.model.protocol import Verdict
from loaderbench.model.records import Status

Span = tuple[float, float]  # start, length


class Cpu:
    backend = "gloo"

    def __init__(self) -> None:
        self.device = torch.device("cpu")
        self.description = Device("cpu", "cpu")
        self.scaler = torch.amp.GradScaler("cpu", enabled=False)
        self._spans: list[Span] = []

    def upload(self, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        return list(tensors)

    def computing(self) -> Any:
        return nullcontext()

    def autocast(self) -> Any:
        return torch.autocast("cpu", enabled=False)

    @contextmanager
    def timed_step(self) -> Iterator[None]:
        torch.set_num_threads(1)  # a loader may have changed it, as FFCV does
        started = time.perf_counter()
        yield
        self._spans.append((started, time.perf_counter() - started))

    def finish(self) -> list[Span]:
        spans, self._spans = self._spans, []
        return spans


class Cuda:
    backend = "nccl"

    def __init__(self, index: int) -> None:
        self.device = torch.device("cuda", index)
        torch.cuda.set_device(self.device)
        facts = torch.cuda.get_device_properties(self.device)
        self.description = Device("cuda", facts.name, f"GPU-{facts.uuid}")
        native_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        self._dtype = torch.bfloat16 if native_bfloat16 else torch.float16
        self.scaler = torch.amp.GradScaler("cuda", enabled=not native_bfloat16)
        self._compute = torch.cuda.Stream()
        self._events: list[tuple[Any, Any]] = []

    def upload(self, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        """Copies to the GPU on the loader's stream, so that the copy overlaps the step before."""
        # A tensor that is on the GPU already is copied too: its loader may write over it.
        uploaded = [
            each.clone() if each.is_cuda else each.pin_memory().to(self.device, non_blocking=True)
            for each in tensors
        ]
        torch.cuda.current_stream().synchronize()
        for each in uploaded:
            each.record_stream(self._compute)
        return uploaded

    def computing(self) -> Any:
        """A model is built and trained on its own stream, so that no batch queues behind a step."""
        return torch.cuda.stream(self._compute)

    def autocast(self) -> Any:
        return torch.autocast("cuda", self._dtype)

    @contextmanager
    def timed_step(self) -> Iterator[None]:
        start, end = _event(), _event()
        with self.computing():
            start.record()
            yield
            end.record()
        if self._events:
            self._events[-1][1].synchronize()
        self._events.append((start, end))

    def finish(self) -> list[Span]:
        torch.cuda.synchronize()
        # An event on the idle GPU happens at once, which ties the GPU's clock to ours.
        anchor = _event()
        anchor.record()
        anchor.synchronize()
        now = time.perf_counter()
        events, self._events = self._events, []
        return [
            (now - start.elapsed_time(anchor) / 1000, start.elapsed_time(end) / 1000)
            for start, end in events
        ]


def _event() -> Any:
    return torch.cuda.Event(enable_timing=True)


def steps_of(spans: Sequence[Span], losses: Sequence[Any]) -> Steps:
    """A step that had no batch has None for its loss, and is left out."""
    steps = Steps()
    for (start, length), loss in zip(spans, losses, strict=True):
        if loss is not None:
            steps.starts_s.append(start)
            steps.lengths_s.append(length)
            steps.losses.append(value if math.isfinite(value := float(loss)) else None)
    return steps


def _try_a_kernel(index: int) -> None:
    """NVML, which is_available asks here, also counts a GPU that this torch cannot run on."""
    try:
        torch.ones(1, device=f"cuda:{index}").add_(1).item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise Verdict(
            Status.FAILED,
            f"torch for CUDA {torch.version.cuda} cannot run on this machine's GPU: {cause}. "
            "Update the driver, or name a `python` whose torch fits it",
        ) from error


def choose_device(wanted: str, machine_has_gpu: bool) -> Cpu | Cuda:
    """Picks auto, cpu or cuda. A GPU that torch cannot use is an error, and no run on the CPU."""
    if wanted == "cpu":
        return Cpu()
    if torch.cuda.is_available():
        ranks, gpus = int(os.environ.get("LOCAL_WORLD_SIZE", 1)), torch.cuda.device_count()
        if ranks > gpus:
            raise Verdict(Status.UNSUPPORTED, f"this node has {ranks} ranks and only {gpus} GPUs")
        _try_a_kernel(index := int(os.environ.get("LOCAL_RANK", 0)))
        return Cuda(index)
    if not machine_has_gpu and wanted == "auto":
        return Cpu()
    if not machine_has_gpu:
        cause = "`device` is cuda, but this machine has no NVIDIA GPU"
    elif torch.version.cuda is None:
        cause = (
            "this machine has a GPU, but the env's torch is a CPU-only build. Set `cuda: true`, "
            "or name a `python` with a CUDA build (config/README.md)"
        )
    else:
        cause = (
            f"this machine has a GPU, but torch for CUDA {torch.version.cuda} cannot use it. Check "
            "the driver's version and CUDA_VISIBLE_DEVICES"
        )
    raise Verdict(Status.FAILED, f"{cause}. To train on the CPU, set the consumer's `device: cpu`")
