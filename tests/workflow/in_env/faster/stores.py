"""The cache's store: what it keeps, who shares it, and what a kill or a damaged file costs."""

import os
import random
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import torch
from comparing import Each, assert_same, hits_in, said_by

from loaderbench_runtime import faster
from loaderbench_runtime.speedup.cache import calls
from loaderbench_runtime.speedup.cache.store import store_of
from loaderbench_runtime.speedup.cache.values import Description, digest, restored

calls._HIT_S, calls._HIT_BYTES_PER_S = 0, float("inf")  # so that no test depends on a clock
SIZE = 40_000


def content(number):
    return random.Random(number).randbytes(SIZE)


def hits_of(store, numbers, seconds=lambda _number: 1):
    """Asks for each number, and keeps what it missed. No hit may have another's content."""
    hits = []
    for number in numbers:
        found = store.look_up(key := digest(str(number).encode())).buffer
        if found is None:
            store.keep(key, SIZE, seconds(number), lambda number=number: [content(number)])
        else:
            assert found.tobytes() == content(number)
            hits.append(number)
    return hits


def shuffled(count, start=0):
    return random.sample(range(start, start + count), count)


def archives(folder):
    """A dataset of eight calls that are remembered."""
    if not (path := folder / "eight.npz").exists():
        np.savez_compressed(path, *(np.frombuffer(content(n), "u1") for n in range(8)))
        time.sleep(0.02)
    return Each(lambda number: np.load(path)[f"arr_{number}"])


def hits_of_epoch(fast):
    found = [hits_in(fast, number) for number in range(8)]
    assert [each[2].tobytes() for each in found] == list(map(content, range(8)))
    return sum(each[0] for each in found)


def case_any_value_comes_back_as_it_was(_folder):
    draws = np.random.default_rng(0)
    for _round in range(300):
        shape = draws.integers(1, 6, draws.integers(0, 4))
        array = np.array(draws.normal(size=shape) * 99).astype(
            draws.choice(["i1", "f4", "?", "c8"])
        )
        array = array.transpose(draws.permutation(array.ndim))
        array = array[(*(slice(None, None, draws.integers(1, 3)) for _ in shape), ...)]
        value = {1: array, "b": (torch.from_numpy(array), None, -0.0, np.float32(2)), "c": [array]}
        buffer = np.frombuffer(bytearray().join((made := Description(value)).buffers()), "u1")
        assert_same(value, got := restored(buffer)[0])
        assert (got[1] is got["c"][0], len(buffer)) == (True, made.size())


def case_values_that_differ_have_other_keys(_folder):
    zeros = np.zeros((2, 3), "f4")
    values = [0, 0.0, -0.0, False, None, "0", b"0", (0,), [0], {0: 0}, np.int64(0), slice(0)]
    values += [zeros, zeros.T, zeros.reshape(3, 2), zeros.view("i4"), -zeros, torch.zeros(2, 3)]
    assert len({Description(each).digest() for each in values}) == len(values)


def case_a_part_sized_store_gives_its_part_and_stays_in_bounds(folder):
    random.seed(0)
    for place in (None, folder / "part"):
        store = store_of(50 * SIZE, place)
        counts = [len(hits_of(store, shuffled(100))) for _epoch in range(5)]
        assert (counts[0], min(counts[1:]) >= 45) == (0, True), counts
        files = [each.stat() for each in place.rglob("*.*")] if place else [os.fstat(store._index)]
        assert sum(each.st_blocks for each in files) * 512 <= 50 * SIZE


def case_costly_calls_push_out_cheap_ones_and_new_data_old(_folder):
    random.seed(0)
    store = store_of(52 * SIZE)
    for _epoch in range(5):
        hits = hits_of(store, shuffled(160), lambda number: 9 if number % 4 == 0 else 1)
    assert sum(number % 4 == 0 for number in hits) >= 36
    for _epoch in range(30):
        hits = hits_of(store, shuffled(40, start=1000))
    assert len(hits) >= 36


def case_a_later_run_finds_it_on_the_disk_and_damage_costs_only_time(folder):
    def run():
        return hits_of_epoch(faster(archives(folder), cache_gb=0.01, cache_dir=place))

    (place := folder / "shared disk").mkdir()
    assert [run(), run()] == [0, 8]
    (ours,), draws = place.iterdir(), random.Random(0)
    assert {each.stat().st_mode & 0o077 for each in place.rglob("*")} == {0}
    for foreign in (
        foreigners := [place / "notes.entry", next(ours.glob("*/")).parent / "0.entry"]
    ):
        foreign.write_text("mine")
    for _round in range(60):
        path = draws.choice([*ours.glob("*/*.entry"), *[ours / "loaderbench.index"] * 8])
        old = path.read_bytes()
        start = draws.choice([0, draws.randrange(len(old) + 1)])
        damage = draws.randbytes(draws.choice([1, 9000]))
        path.write_bytes(old[:start] + draws.choice([b"", damage + old[start + len(damage) :]]))
        run()
    assert [run(), run(), run()][-1] >= 7  # one in 499 hits is computed all the same
    assert [each.read_text() for each in foreigners] == ["mine", "mine"]


def case_jobs_that_share_it_and_are_killed_cost_only_time(folder):
    for place in (None, folder / "two jobs"):
        store = store_of(30 * SIZE, place)
        for _round in range(6):
            pids = []
            for _job in range(2):
                if not (pid := os.fork()):
                    try:
                        while True:
                            hits_of(store, shuffled(60), lambda _number: 10 ** random.randrange(9))
                    finally:
                        os._exit(1)
                pids.append(pid)
            time.sleep(0.15)
            for pid in pids:
                os.kill(pid, signal.SIGKILL)
                assert os.waitpid(pid, 0)[1] == signal.SIGKILL
        counts = [len(hits_of(store, range(10), lambda _number: 1e12)) for _epoch in range(3)]
        assert (counts[-1], store.used_bytes() <= 30 * SIZE) == (10, True)


def case_a_disk_that_takes_no_more_costs_only_time(folder):
    dataset = archives(folder)
    fast = faster(dataset, cache_gb=0.001, cache_dir=folder / "full")
    resource.setrlimit(resource.RLIMIT_FSIZE, (SIZE // 2, resource.RLIM_INFINITY))
    assert [hits_of_epoch(fast), hits_of_epoch(fast)] == [0, 0]
    assert not list((folder / "full").rglob("*.entry"))
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    assert [hits_of_epoch(fast), hits_of_epoch(fast)] == [0, 8]


def case_a_job_s_ranks_share_one_store(folder):
    script = (
        "import sys, pathlib, stores; sys.argv[0] = sys.argv[1]; "
        "fast = stores.faster(stores.archives(pathlib.Path(sys.argv[2])), cache_gb=0.01); "
        "print(stores.hits_of_epoch(fast))"
    )
    assert hits_of_epoch(first := faster(archives(folder), cache_gb=0.01)) == 0
    command = [sys.executable, "-c", script, sys.argv[0], folder]
    variables = os.environ | {"LOCAL_RANK": "1"}
    assert subprocess.check_output(command, env=variables, cwd=os.path.dirname(__file__)) == b"8\n"
    assert hits_of_epoch(first) == 8


def case_a_function_that_is_not_pure_after_all_is_left_out_and_named(folder):
    def make(_number):
        return calls.PureCall("numpy.unsteady", identity_of=str).result(
            0, lambda: np.array(next(up))
        )

    up, fast = iter(range(99)), faster(Each(make), cache_gb=0.01)
    got, said = said_by(lambda: [int(fast[0]) for _ in range(4)])
    assert (len(set(got)), "turned the cache for numpy.unsteady off" in said) == (4, True), said
