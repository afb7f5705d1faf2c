"""A batch on a GPU counts once it is complete there, and not when its work is queued."""

from importlib import import_module
from typing import Any


class Completion:
    def __init__(self) -> None:
        self.gpus: set[Any] = set()  # that batches have been on

    def of_batch(self, batch: Any) -> None:
        """Waits for a batch on the loader's stream, which the training steps do not share."""
        images: Any = batch[1] if isinstance(batch, tuple | list) and batch[1:] else None
        first = images[0] if type(images) in (list, tuple) and images else images
        if getattr(first, "is_cuda", False):
            self.gpus.add(first.device)
            import_module("torch").cuda.current_stream(first.device).synchronize()

    def of_epoch(self) -> None:
        """Waits on every stream, so that work which was put off is paid for."""
        for device in self.gpus:
            import_module("torch").cuda.synchronize(device)
