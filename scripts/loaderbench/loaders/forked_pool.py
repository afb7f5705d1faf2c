"""Lasting processes that inherit what they work on, so that none of it is pickled."""

import multiprocessing
import random
from concurrent.futures import ProcessPoolExecutor
from multiprocessing.util import Finalize
from typing import Any

import torch

from loaderbench.system.linux import die_with_parent

FORKS = multiprocessing.get_context("fork")
_BEFORE_QUEUES_CLOSE = 20
_INHERITED: list[Any] = []


def forked_pool(owner: object, inheritance: Any, workers: int) -> ProcessPoolExecutor:
    """Starts a pool whose processes get `inheritance` by forking, and which ends with its owner."""
    pool = ProcessPoolExecutor(workers, FORKS, _inherit, (inheritance,))
    pool.submit(int).result()  # forks now, and not from a thread that ends with its epoch
    # A rank that multiprocessing started waits for its children before it exits.
    Finalize(owner, pool.shutdown, exitpriority=_BEFORE_QUEUES_CLOSE)
    return pool


def inherited() -> Any:
    """The inheritance, in a process of the pool."""
    return _INHERITED[-1]


def _inherit(inheritance: Any) -> None:
    die_with_parent()
    torch.set_num_threads(1)
    torch.default_generator.manual_seed(random.getrandbits(62))  # `random` is new in a fork
    multiprocessing.current_process().daemon = True  # so that batches are made in shared memory
    _INHERITED.append(inheritance)
