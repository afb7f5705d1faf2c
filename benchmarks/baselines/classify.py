"""Prints how a classifier's answers change with the decoder, and with shrunk data."""

import sys
from collections.abc import Sequence
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torchvision.models import resnet18
from torchvision.transforms.functional import normalize

from loaderbench.workloads.contract import Usable
from loaderbench.workloads.images.samples import prepare
from loaderbench.workloads.images.shrinking import shrunk
from loaderbench.workloads.source_files import medium_of, walk
from loaderbench_runtime.images.batched import Batched
from loaderbench_runtime.images.stock import Stock
from loaderbench_runtime.images.transforms import TRANSFORMS
from loaderbench_runtime.images.tuned import Tuned

STEPS = TRANSFORMS["eval"]
MEAN, DEVIATION = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
torch.set_grad_enabled(False)
model = resnet18().eval()  # timm's has the same layers under the same names
model.load_state_dict(load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")))


def scores(images: Sequence[torch.Tensor]) -> torch.Tensor:
    batches = torch.stack(list(images)).split(32)
    return torch.cat([model(normalize(each / 255, MEAN, DEVIATION)) for each in batches]).softmax(1)


def stock(jpeg: bytes) -> torch.Tensor:
    return Stock(STEPS, "labels").from_bytes(jpeg, 0)[0]


def tuned(jpeg: bytes) -> torch.Tensor:
    return torch.from_numpy(Tuned(STEPS, "labels").from_bytes(jpeg)[0]).permute(2, 0, 1)


def batched(jpeg: bytes) -> torch.Tensor:
    work = Batched(STEPS, "labels")
    return work.finish(work.pack([(jpeg, 0)])[0], torch.device("cpu"))[0]


originals, small = [], []
for name in sorted(filter(medium_of, walk(Path(sys.argv[1])))):
    if isinstance(
        usable := prepare(file := Path(sys.argv[1], name).read_bytes(), "labels"), Usable
    ):
        originals.append(jpeg := usable.encoded or file)
        small.append(shrunk(usable, jpeg, 256).encoded or jpeg)
wanted = scores(list(map(stock, originals)))
certainty, answers = wanted.max(1)
for title, images in {
    "tuned": map(tuned, originals),
    "the gpu recipe's resampling, on the CPU": map(batched, originals),
    "stock, shrunk": map(stock, small),
    "stock, mirrored": (stock(each).flip(2) for each in originals),
}.items():
    same, sure = scores(list(images)).argmax(1) == answers, certainty > 0.5
    print(f"{title}: {same.sum()} of {len(same)}; if sure, {same[sure].sum()} of {sure.sum()}")
