"""Loaders as users write them: sound ones, and ones with a planted fault. A name says which."""

import itertools
import os
import random
import tempfile
import time

import numpy as np
import torch
from torch import distributed
from torch.utils.data import (
    DataLoader,
    Dataset,
    DistributedSampler,
    IterableDataset,
    get_worker_info,
)


def pixels(number):
    return torch.rand(3, 8, 8, generator=torch.Generator().manual_seed(number))


class Rows(Dataset):
    def __init__(self, count=200, noise=lambda _n: torch.rand(()).item(), copies=1):
        self.count, self.noise, self.copies = count, noise, copies

    def __len__(self):
        return self.count

    def __getitem__(self, n):
        return pixels(n // self.copies) + self.noise(n), n // self.copies % 7


class Stream(IterableDataset):
    def __init__(self, count=200, by_worker=True, by_rank=False, copies=1, noisy=False):
        self.rows = Rows(count, copies=copies, **{} if noisy else {"noise": lambda _n: 0})
        self.by_worker, self.by_rank = by_worker, by_rank

    def numbers(self):
        numbers = range(len(self.rows))
        if self.by_rank and distributed.is_initialized():
            numbers = numbers[distributed.get_rank() :: distributed.get_world_size()]
        worker = get_worker_info() if self.by_worker else None
        return numbers[worker.id :: worker.num_workers] if worker else numbers

    def __iter__(self):
        return (self.rows[n] for n in self.numbers())


def loader(dataset, **options):
    return DataLoader(dataset, **{"batch_size": 10, "num_workers": 2} | options)


def sound_shuffled():
    return loader(Rows(), shuffle=True)


def sound_validation():
    return loader(Rows(noise=lambda _n: 0))


def sound_validation_that_draws_for_a_step_which_always_comes():
    chance = random.Random(0)
    return loader(Rows(noise=lambda _n: chance.random() < 1))


def sound_with_duplicates():
    return loader(Stream(by_rank=True, copies=4))


def sound_long_stream_with_duplicates():
    return loader(Stream(10**8, by_rank=True, copies=4))


def sound_distributed():
    return loader(rows := Rows(201), sampler=DistributedSampler(rows))


def sound_own_generator():
    class Own(Rows):
        def __getitem__(self, n):
            return {"image": pixels(n) + self.rng.random(), "name": f"file {n}"}

    def seed(_worker):
        get_worker_info().dataset.rng = np.random.default_rng(torch.initial_seed())

    return loader(Own(), shuffle=True, worker_init_fn=seed)


def sound_generator_of_dicts():
    return ({"x": np.full((5, 3), n, np.float32), "y": list("abcde")} for n in range(40))


def sound_detection():
    class Boxes(Rows):
        def __getitem__(self, n):
            return torch.rand(3, 8 + n % 5, 8), {"boxes": torch.rand(n % 4, 4)}

    def collate(samples):
        return tuple(zip(*samples, strict=True))

    return loader(Boxes(), batch_size=2, shuffle=True, collate_fn=collate)


def sound_endless_sampling():
    class Endless(Stream):
        def numbers(self):
            return iter(lambda: random.randrange(10**6), None)

    return loader(Endless())


def workers_repeat():
    return loader(Stream(by_worker=False))


def workers_repeat_a_long_noisy_stream():
    return loader(Stream(10**8, by_worker=False, noisy=True))


def workers_repeat_in_orders_of_their_own():
    class Shuffled(Stream):
        def numbers(self):
            return random.Random(get_worker_info().id).sample(range(200), 200)

    return loader(Shuffled(noisy=True))


def workers_repeat_a_long_stream_behind_a_wrapper():
    return ((images * 2, labels) for images, labels in workers_repeat_a_long_noisy_stream())


def workers_share_a_generator():
    rows = Rows()
    rows.rng = np.random.RandomState(0)
    rows.noise = lambda _n: rows.rng.rand() + torch.rand(()).item()
    return loader(rows, shuffle=True, persistent_workers=True)


def workers_share_a_hidden_generator():
    rng = random.Random(3)
    return loader(Rows(noise=lambda _n: rng.random()), shuffle=True, persistent_workers=True)


def epochs_replay_their_numbers():
    rows = Rows(noise=lambda _n: np.random.rand())
    return loader(rows, shuffle=True, worker_init_fn=np.random.seed)


def samples_reseed():
    return loader(Rows(noise=lambda _n: (random.seed(0), random.random())[1]), shuffle=True)


def wrong_length():
    class Lying(Stream):
        def __len__(self):
            return 300

    return loader(Lying())


def empty_after_the_first_epoch():
    class Once(IterableDataset):
        rows = iter(Stream())

        def __iter__(self):
            return self.rows

    return loader(Once(), num_workers=0)


def ranks_repeat():
    return loader(rows := Rows(), sampler=DistributedSampler(rows, num_replicas=1, rank=0))


def ranks_overlap():
    rank = int(os.environ["RANK"])
    return loader(rows := Rows(), sampler=DistributedSampler(rows, seed=rank))


def ranks_are_unequal():
    return loader(Stream(41, by_rank=True), num_workers=0)


def memory_grows():
    kept = []

    def leak(_n):
        kept.append(b"x" * 200_000)
        time.sleep(0.0005)
        return 0

    return loader(Rows(10**6, noise=leak))


def raises():
    return loader(Rows(noise=lambda n: 1 / (n - 30)))


def never_gives_a_batch():
    return loader(Rows(noise=lambda _n: time.sleep(999)))


def sound_memory_with_a_bounded_cache():
    kept = []

    def cache(_n):
        kept[:] = [*kept[-300:], b"x" * 200_000]
        return 0

    return loader(Rows(10**6, noise=cache))


def sound_large_photos():
    def decode(_n):
        from PIL import Image

        return Image.open("photo.jpg").getpixel((0, 0))[0]

    return loader(Rows(40, noise=decode))


def needs_its_surroundings():
    assert os.path.exists("here.txt")
    print(os.environ["MY_SECRET"])
    return [(np.zeros((4, 3)), np.arange(4))] * 50


def sound_without_workers():
    return DataLoader(list(range(800)), batch_size=8, shuffle=True)


def sound_with_a_single_draw():
    class Lazy(Rows):
        def __getitem__(self, n):
            self.order = getattr(self, "order", None) or torch.randperm(200).tolist()
            return pixels(self.order[n])

    return loader(Lazy(), shuffle=True)


class OneOpenFile(Dataset):
    def __init__(self):
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self.file.write(np.arange(200, dtype=np.int32).repeat(8).tobytes())

    def __len__(self):
        return 200

    def __getitem__(self, n):
        self.file.seek(32 * n)
        time.sleep(0.002)
        return np.frombuffer(self.file.read(32).ljust(32), np.int32).copy(), n


def workers_share_a_file():
    return loader(OneOpenFile(), shuffle=True)


def cycled():
    return itertools.cycle(sound_shuffled())


def changed_in_place():
    class InPlace(Rows):
        def __getitem__(self, n):
            return self.stored[n].div_(0.9)

    rows = InPlace()
    rows.stored = torch.rand(200, 3)
    return loader(rows, shuffle=True, num_workers=0)


def persistent_workers_miss_the_epoch():
    class ByEpoch(Rows):
        def set_epoch(self, epoch):
            self.epoch = epoch

    rows = ByEpoch(noise=lambda _n: getattr(rows, "epoch", 0))
    return loader(rows, shuffle=True, persistent_workers=True)


def labels_are_masked():
    rows = [
        {"input_ids": torch.arange(9) + n, "labels": torch.full((9,), -100)} for n in range(200)
    ]
    return loader(rows, shuffle=True, num_workers=0)


def hangs(workers=0):
    return loader(
        Rows(10**5, noise=lambda n: time.sleep(999 * (n == 50)) or 0), num_workers=workers
    )


def hangs_in_a_worker():
    return hangs(workers=2)


def counts_its_calls():
    with open("calls.txt", "a") as calls:
        calls.write(".")
    return (np.zeros((4, 3)) for _batch in range(3))


def breaks_our_probe():
    from loaderbench.diagnosis.experiments import drills

    drills.variant = None
    return loader(Rows(), num_workers=0)


def stalls_in_workers():
    return DataLoader(Rows(noise=lambda _n: (get_worker_info() and time.sleep(99)) or 0), 10)


def raises_in_workers():
    return DataLoader(Rows(noise=lambda _n: 1 / (not get_worker_info())), 10)
