"""Runs each named job in forks with a folder of journals of its own, to import torch only once."""

import importlib
import multiprocessing
import os
import socket
import sys

import torch


def run(job, rank, port):
    if port:
        os.environ.update(
            RANK=str(rank), LOCAL_RANK=str(rank), WORLD_SIZE="2", LOCAL_WORLD_SIZE="2"
        )
        os.environ.update(MASTER_ADDR="127.0.0.1", MASTER_PORT=str(port), GLOO_SOCKET_IFNAME="lo")
        torch.distributed.init_process_group("gloo")
        torch.seed()  # as in a process of its own
    job()
    if port:
        torch.distributed.barrier()


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def main(module, *names):
    jobs, fork = importlib.import_module(module), multiprocessing.get_context("fork").Process
    torch.optim.SGD([torch.ones(1)], 1)  # which imports much
    for name in names:
        os.makedirs(folder := os.path.abspath(f"journals/{name}"))
        os.environ["LOADERBENCH_WATCH"] = folder
        port = free_port() if name.endswith("on_ranks") else None
        ranks = [
            fork(target=run, args=(getattr(jobs, name), n, port)) for n in range(2 if port else 1)
        ]
        for each in ranks:
            each.start()
        for each in ranks:
            each.join()
        if any(each.exitcode for each in ranks):
            open(f"journals/{name}.failed", "w").close()


if __name__ == "__main__":
    main(*sys.argv[1:])
