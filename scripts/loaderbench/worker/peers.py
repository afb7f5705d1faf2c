"""What the ranks of a trial say to each other."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.protocol import Verdict
from loaderbench.model.records import Status

# The rank that failed knows why; this gives its verdict time to arrive first.
GRACE_S = 10


class Alone:
    def largest(self, batch_size: int) -> int:
        """The largest of all ranks' values, once all have given theirs."""
        return batch_size

    def wait_for_all(self) -> None:
        self.largest(0)


class Peers(Alone):
    """Talks to the other ranks over Gloo, so that a message never waits for a GPU."""

    def __init__(self, folder: Path, rank: int, ranks: int, consumer: ConsumerSpec | None) -> None:
        import torch

        self._torch = torch
        # A file, since torch's TCP store listens on every interface and asks the DNS.
        store = torch.distributed.FileStore(str(folder / "ranks.store"), ranks)
        # A user's own step exchanges its gradients over the default group.
        is_own = consumer and consumer.function and consumer.device != "cpu"
        backend = "cpu:gloo,cuda:nccl" if is_own and torch.cuda.is_available() else "gloo"
        with _losing_contact():
            torch.distributed.init_process_group(backend, store=store, rank=rank, world_size=ranks)

    def largest(self, batch_size: int) -> int:
        value = self._torch.tensor([batch_size])
        with _losing_contact():
            self._torch.distributed.all_reduce(value, self._torch.distributed.ReduceOp.MAX)
        return int(value)


@contextmanager
def _losing_contact() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        time.sleep(GRACE_S)
        raise Verdict(Status.FAILED, f"no contact with another rank: {error}") from error
