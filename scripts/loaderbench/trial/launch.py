"""Starts one node's ranks through torchrun. Runs inside a library's env."""

import os
import sys
from pathlib import Path

from loaderbench.process.channel import Channel, Verdict, blame_library, describe_exit
from loaderbench.records import Record, Status

_RANK_SCRIPT = Path(__file__).parents[2] / "measure_rank.py"


def launch_ranks(request: Record, channel: Channel) -> None:
    os.environ["TORCH_DISABLE_SHARE_RDZV_TCP_STORE"] = "1"  # the ranks meet in a file
    os.environ["PYTHON_EXEC"] = sys.executable
    if interface := "lo" if request["nodes"] == 1 else request["interface"]:
        os.environ["GLOO_SOCKET_IFNAME"] = os.environ["NCCL_SOCKET_IFNAME"] = interface
    options = {
        "nnodes": request["nodes"],
        "nproc-per-node": request["load"]["ranks"] // request["nodes"],
        "rdzv-backend": "c10d",
        "rdzv-conf": "store_type=file",
        "rdzv-endpoint": Path(request["shared"], "nodes.store"),
        # Nothing connects to it, but torchrun numbers the nodes in the order of their addresses.
        "local-addr": f"node-{request['node']:04}",
        "log-dir": channel.folder / "torchrun",
        "monitor-interval": 0.5,
    }
    with blame_library("starting torchrun"):
        from torch.distributed import run
        from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

        arguments = [f"--{name}={value}" for name, value in options.items()]
        try:
            run.run(run.parse_args([*arguments, str(_RANK_SCRIPT), str(channel.folder)]))
        except ChildFailedError as error:
            rank, failure = error.get_first_failure()
            raise Verdict(
                Status.FAILED, f"rank {rank}: {describe_exit(failure.exitcode)}"
            ) from error
