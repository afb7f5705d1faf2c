"""The scenario of a trial with ranks: starts this node's through torchrun."""

import os
import sys

from loaderbench.model.locations import WORKER_ENTRY
from loaderbench.model.protocol import Verdict
from loaderbench.model.records import Status
from loaderbench.system.linux import describe_exit
from loaderbench.worker.adapters import load as load
from loaderbench.worker.channel import Channel, blame_library
from loaderbench.workloads.tasks import EpochsTask


def run(task: EpochsTask, channel: Channel) -> None:
    os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"  # the ranks meet in a file
    os.environ["PYTHON_EXEC"] = sys.executable
    os.environ["NNODES"] = str(task.nodes)  # else LitData takes the ranks over the GPUs
    if interface := "lo" if task.nodes == 1 else task.interface:
        os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = interface
    options = {
        "nnodes": task.nodes,
        "nproc-per-node": task.load.ranks // task.nodes,
        "rdzv-backend": "c10d",
        "rdzv-conf": "store_type=file",
        "rdzv-endpoint": task.shared / "nodes.store",
        # Nothing connects to it, but torchrun numbers the nodes in the order of their addresses.
        "local-addr": f"node-{task.node:04}",
        "log-dir": channel.folder / "torchrun",
        "monitor-interval": 0.1,
    }
    with blame_library("starting torchrun"):
        from torch.distributed import run as torchrun
        from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

        arguments = [f"--{name}={value}" for name, value in options.items()]
        arguments += ["--run-path", "--start-method=fork"] if channel.is_forked else []
        rank_command = [str(WORKER_ENTRY), str(channel.folder), "loaderbench.worker.epochs"]
        try:
            torchrun.run(torchrun.parse_args([*arguments, *rank_command]))
        except ChildFailedError as error:
            rank, failure = error.get_first_failure()
            raise Verdict(
                Status.FAILED, f"rank {rank}: {describe_exit(failure.exitcode)}"
            ) from error
