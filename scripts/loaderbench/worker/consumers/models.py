"""The real models, with random weights. Each turns a batch into tensors, and those into a loss."""

from typing import Any

import torch
import torchvision
from torch import Tensor, nn
from torch.nn import functional

from loaderbench.model.consumers import ConsumerSpec
from loaderbench_runtime.batches import Batch
from loaderbench_runtime.images.targets import for_training
from loaderbench_runtime.images.transforms import CROP_SIZE

CAPTION_BYTES = 77
HEAD_WIDTH = 64
_DETECTION_KEYS = ("boxes", "labels")


class Model(nn.Module):
    learning_rate = 1e-3
    placeholder_target: Any

    def tensors_of(self, batch: Batch) -> list[Tensor]:
        """The batch's tensors on the host, which `forward` then gets on the device."""
        raise NotImplementedError


class Normalise(nn.Module):
    """Normalises uint8 by ImageNet's mean and deviation. A user's floats stay as they are."""

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        # One layout for all: loaders deliver either, and convolutions differ in speed by it.
        floats = images.to(torch.float32, memory_format=torch.channels_last)
        return floats if images.is_floating_point() else (floats - self.mean) / self.deviation


class Classifier(Model):
    placeholder_target = 0

    def __init__(self, spec: ConsumerSpec, classes: int) -> None:
        super().__init__()
        network = torchvision.models.get_model(spec.model, num_classes=classes)
        self.network = nn.Sequential(Normalise(), network).to(memory_format=torch.channels_last)

    def tensors_of(self, batch: Batch) -> list[Tensor]:
        return list(for_training(batch.samples, batch.targets, "labels"))

    def forward(self, images: Tensor, labels: Tensor) -> Tensor:
        if len(images) == 1:  # batch normalisation cannot train on one small image
            images, labels = images.repeat(2, 1, 1, 1), torch.cat([labels, labels])
        return functional.cross_entropy(self.network(images), labels)


class Detector(Model):
    learning_rate = 1e-4
    placeholder_target = ()

    def __init__(self, spec: ConsumerSpec, classes: int) -> None:
        super().__init__()
        side = spec.image_size
        self.network = torchvision.models.detection.fasterrcnn_resnet50_fpn(
            weights_backbone=None,
            num_classes=1 + classes,  # 0 is the background
            min_size=side,
            max_size=round(side * 1333 / 800),
        )

    def tensors_of(self, batch: Batch) -> list[Tensor]:
        _images, targets = for_training(batch.samples, batch.targets, "boxes")
        places = (
            torch.as_tensor(each[key]).as_subclass(Tensor)
            for key in _DETECTION_KEYS
            for each in targets
        )
        return [*batch.samples, *places]

    def forward(self, *tensors: Tensor) -> Tensor:
        count = len(tensors) // 3
        images = [each if each.is_floating_point() else each / 255 for each in tensors[:count]]
        pairs = zip(tensors[count : 2 * count], tensors[2 * count :], strict=True)
        targets = [dict(zip(_DETECTION_KEYS, pair, strict=True)) for pair in pairs]
        return sum(self.network(images, targets).values())


class Clip(Model):
    """A vision transformer against a transformer over a caption's bytes."""

    learning_rate = 1e-4
    placeholder_target = "text"

    def __init__(self, spec: ConsumerSpec, classes: int) -> None:
        super().__init__()
        width, layers = spec.width, spec.layers
        heads = width // HEAD_WIDTH
        vision = torchvision.models.VisionTransformer(
            CROP_SIZE, 32, layers, heads, width, 4 * width
        )
        vision.heads = nn.Linear(width, width)  # its own starts at zero, which has no direction
        self.normalise, self.vision = Normalise(), vision
        self.bytes = nn.Embedding(256, width)
        self.places = nn.Parameter(0.01 * torch.randn(CAPTION_BYTES, width))
        layer = nn.TransformerEncoderLayer(width, heads, 4 * width, dropout=0, batch_first=True)
        self.text = nn.Sequential(nn.TransformerEncoder(layer, layers), nn.Linear(width, width))
        self.log_scale = nn.Parameter(torch.tensor(1 / 0.07).log())

    def tensors_of(self, batch: Batch) -> list[Tensor]:
        cut = (caption.encode(errors="replace")[:CAPTION_BYTES] for caption in batch.targets)
        return [batch.samples, torch.tensor([list(each.ljust(CAPTION_BYTES)) for each in cut])]

    def forward(self, images: Tensor, captions: Tensor) -> Tensor:
        pixels = self.normalise(images)
        if pixels.shape[2:] != (CROP_SIZE, CROP_SIZE):
            pixels = functional.interpolate(pixels, CROP_SIZE, mode="bilinear")
        seen = functional.normalize(self.vision(pixels))
        read = functional.normalize(self.text(self.bytes(captions) + self.places).mean(1))
        logits = self.log_scale.exp() * seen @ read.T
        pairs = torch.arange(len(logits), device=logits.device)
        return sum(functional.cross_entropy(each, pairs) for each in (logits, logits.T)) / 2


MODELS: dict[str, Any] = {
    "resnet18": Classifier,
    "resnet50": Classifier,
    "fasterrcnn": Detector,
    "clip": Clip,
}
