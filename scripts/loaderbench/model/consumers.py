"""What takes a loader's batches, and what it notes of its steps."""

from dataclasses import dataclass, field

# What the built-in emulated accelerators stand for. Their steps fit no other medium.
IMAGE_MODELS = {
    "emulated-a100": "an emulated A100 that trains ResNet-50",
    "emulated-h100": "an emulated H100 that trains ResNet-50",
}


@dataclass(kw_only=True)
class ConsumerSpec:
    """A consumer's settings, without its price, which changes no measurement."""

    name: str
    kind: str  # its module in worker/consumers/: emulated, training or own_function
    step_s: float = 0
    batch_size: int = 1
    model: str = ""
    function: str = ""  # FILE:NAME
    device: str = "auto"
    image_size: int = 800
    width: int = 128
    layers: int = 2

    @property
    def is_emulated(self) -> bool:
        return self.kind == "emulated"


@dataclass
class Device:
    kind: str  # emulated, cpu or cuda
    name: str
    uuid: str | None = None


@dataclass
class Steps:
    """The steps that had a batch. Starts are readings of the harness's clock."""

    starts_s: list[float] = field(default_factory=list)
    lengths_s: list[float] = field(default_factory=list)
    losses: list[float | None] = field(default_factory=list)
