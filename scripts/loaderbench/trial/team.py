"""What the ranks of a trial say to each other. Runs inside a library's env."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from loaderbench.process.channel import Verdict
from loaderbench.records import Status

# The rank that failed knows why; this gives its verdict time to arrive first.
GRACE_S = 10


class Team:
    """Of one rank."""

    def largest(self, batch_size: int) -> int:
        """Of all ranks' values. Returns when all have given theirs."""
        return batch_size

    def meet(self) -> None:
        self.largest(0)


class Ranks(Team):
    """Over Gloo, whatever the model uses, so that a word between ranks never waits for a GPU."""

    def __init__(self, folder: Path, rank: int, ranks: int) -> None:
        import torch

        self._torch = torch
        # A file, since torch's TCP store listens on every interface and asks the DNS.
        store = torch.distributed.FileStore(str(folder / "ranks.store"), ranks)
        with _peers():
            torch.distributed.init_process_group("gloo", store=store, rank=rank, world_size=ranks)

    def largest(self, batch_size: int) -> int:
        value = self._torch.tensor([batch_size])
        with _peers():
            self._torch.distributed.all_reduce(value, self._torch.distributed.ReduceOp.MAX)
        return int(value)


@contextmanager
def _peers() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        time.sleep(GRACE_S)
        raise Verdict(Status.FAILED, f"no contact with another rank: {error}") from error
