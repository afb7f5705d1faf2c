"""Training jobs, healthy or with a planted fault. Those named `..._on_ranks` run on two.

As a script, it runs the one that its argument names.
"""

import gc
import itertools
import multiprocessing
import os
import queue
import random
import sys
import tempfile
import threading
import time
from functools import cache

import numpy as np
import torch
from torch import distributed
from torch.utils import data
from torchvision import transforms
from torchvision.datasets import ImageFolder
from training import (
    ByEpoch,
    Model,
    Rows,
    Stream,
    held_out,
    loader,
    noise,
    padded,
    steps,
    token_rows,
    train,
    validate,
    values,
)

MEAN, DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
TO_FLOATS = [transforms.ToTensor(), transforms.Normalize(MEAN, DEVIATION)]
RANDOM_CROP = [transforms.RandomResizedCrop(32), transforms.RandomHorizontalFlip()]


def photos(split, *others, floats=TO_FLOATS):
    return ImageFolder(
        split, transforms.Compose([*(others or [transforms.Resize((32, 32))]), *floats])
    )


def healthy_plain():
    train(loader(Rows(), shuffle=True), held_out())


def healthy_with_workers():
    train(loader(Rows(change=noise), 2, shuffle=True), held_out(workers=1))


def healthy_persistent():
    train(loader(Rows(change=noise), 2, shuffle=True, persistent_workers=True), epochs=3)


def healthy_drop_last():
    train(loader(Rows(101), shuffle=True, drop_last=True))


def healthy_weighted():
    train(loader(Rows(), sampler=data.WeightedRandomSampler(torch.rand(96), 96)))


def healthy_split_by_samplers():
    rows = Rows()
    parts = [data.SubsetRandomSampler(each) for each in (range(64), range(64, 96))]
    train(*[loader(rows, sampler=each) for each in parts])


def healthy_split_by_lists():
    rows = Rows()
    train(loader(rows, sampler=list(range(64))), loader(rows, sampler=list(range(64, 96))))


def healthy_random_split():
    first, second = data.random_split(
        data.TensorDataset(torch.rand(99, 5), torch.ones(99)), [70, 29]
    )
    train(loader(first, shuffle=True), loader(second))


def healthy_photos():
    train(loader(photos("train", *RANDOM_CROP), 1, shuffle=True), loader(photos("val")))


def healthy_photos_of_bytes():
    train(loader(photos("train", floats=[transforms.PILToTensor()]), shuffle=True))


def healthy_flip_that_never_comes():
    never = [transforms.Resize((32, 32)), transforms.RandomHorizontalFlip(0)]
    train(loader(photos("train", *never), shuffle=True), loader(photos("val", *never)))


def healthy_set_epoch_behind_a_subset():
    train(loader(data.Subset(rows := ByEpoch(), range(80)), 2, shuffle=True), tell=rows)


def healthy_shared_epoch():
    class Shared(ByEpoch):
        def __init__(self):
            super().__init__()
            self._epoch = multiprocessing.Value("i")

        epoch = property(lambda self: self._epoch.value)

        def set_epoch(self, epoch):
            self._epoch.value = epoch

    train(loader(rows := Shared(), 1, shuffle=True, persistent_workers=True), tell=rows)


def healthy_stream():
    train(loader(stream := Stream(change=noise), 2), tell=stream)


def healthy_stream_with_duplicates():
    train(loader(stream := Stream(192, copies=4), 2), tell=stream)


def healthy_endless_sampling():
    class Endless(data.IterableDataset):
        def __iter__(self):
            while True:
                yield values(number := random.randrange(200)), number

    steps(loader(Endless(), 2), 30)


def healthy_without_shuffling():
    train(loader(Rows()))


def healthy_peek_and_a_pass_for_the_mean():
    batches = loader(
        rows := Rows(change=noise), sampler=(sampler := data.DistributedSampler(rows, 1, 0))
    )
    next(iter(batches))
    sum(each.sum() for each, _labels in loader(rows))
    train(batches, held_out(), tell=sampler)


def healthy_accuracy_on_the_training_data():
    rows = Rows(change=noise)
    train(loader(rows, shuffle=True), loader(rows), held_out())


def healthy_two_loaders_together():
    model, first = Model(), loader(Rows(change=noise), shuffle=True)
    second = loader(Rows(change=noise), shuffle=True)
    for _epoch in range(2):
        for pair in zip(first, second, strict=True):
            model.step(pair)


def healthy_validation_in_mid_epoch():
    model, batches, validation = Model(), loader(Rows(change=noise), shuffle=True), held_out()
    for number, batch in enumerate(each for _epoch in range(2) for each in batches):
        if number % 5 == 0:
            validate(validation)
        model.step(batch)


def healthy_folds():
    rows = Rows()
    for fold in range(3):
        gc.collect()  # so that the earlier fold's loaders are surely gone
        others = [n for n in range(96) if n % 3 != fold]
        train(
            loader(data.Subset(rows, others), shuffle=True),
            loader(data.Subset(rows, range(fold, 96, 3))),
        )


def healthy_folds_by_samplers():
    rows, samplers = Rows(), data.SubsetRandomSampler
    folds = [([n for n in range(96) if n % 3 != k], range(k, 96, 3)) for k in range(3)]
    for parts in [[loader(rows, sampler=samplers(each)) for each in fold] for fold in folds]:
        train(*parts)


def healthy_tensor_parallel_on_ranks():
    distributed.device_mesh.init_device_mesh("cpu", (2,), mesh_dim_names=("tp",))
    train(loader(Rows(), shuffle=True))


def healthy_loader_for_each_epoch():
    model = Model()
    for _epoch in range(3):
        for batch in loader(Rows(change=noise), 1, shuffle=True):
            model.step(batch)


def healthy_buckets():
    class Buckets:
        def __iter__(self):
            order = random.sample(range(96), 96)
            return iter([order[start : start + 7] for start in range(0, 91, 7)])

    train(data.DataLoader(Rows(), batch_sampler=Buckets()))


def healthy_cache_before_the_noise():
    class Cached(Rows):
        stored = np.zeros((96, 12), np.float32)

        def __init__(self):
            super().__init__()
            self.rows = self.stored

        def __getitem__(self, index):
            self.rows[index] = values(index)
            return self.rows[index] + np.random.rand()

    train(loader(Cached(), shuffle=True))


def healthy_same_seed_for_image_and_mask():
    def change(_index):
        random.seed(int(torch.randint(10**6, ())))
        return random.random()

    train(loader(Rows(change=change), 1, shuffle=True))


def healthy_detection():
    rows = [(torch.rand(3, 8 + n % 5, 9), {"boxes": torch.rand(n % 4, 4)}) for n in range(40)]
    train(loader(rows, shuffle=True, collate_fn=lambda each: tuple(zip(*each, strict=True))))


def segments(interpolation):
    resize, rows = transforms.Resize((40, 40), interpolation), []
    for number in range(32):
        mask = torch.zeros(1, 61, 61, dtype=torch.uint8)
        mask[:, number : number + 23, 9:41] = 7 + 8 * (number % 2)
        rows.append((torch.rand(3, 40, 40), resize(mask)[0].long()))
    return loader(rows, shuffle=True)


def healthy_masks():
    train(segments(transforms.InterpolationMode.NEAREST))


def healthy_language_model():
    train(loader(token_rows(), shuffle=True, collate_fn=padded))


def healthy_masked_language_model():
    def masked(rows):
        batch = padded(rows)
        chosen = (torch.rand(batch["labels"].shape) < 0.1) & (batch["input_ids"] > 2)
        batch["labels"], batch["input_ids"][chosen] = batch["labels"].masked_fill(~chosen, -100), 4
        return batch

    rows = token_rows(96)
    train(loader(rows[:64], shuffle=True, collate_fn=masked), loader(rows[64:], collate_fn=masked))


def healthy_audio_and_strings():
    rows = [
        {"audio": torch.randn(400) / 300, "text": f"word {n}", "rate": 16000} for n in range(48)
    ]
    train(loader(rows, shuffle=True))


def healthy_categories_that_repeat():
    first, second = (torch.randint(2, (count, 5)) for count in (96, 40))
    train(loader(data.TensorDataset(first), shuffle=True), loader(data.TensorDataset(second)))


def healthy_whole_batches_from_the_dataset():
    batches = data.BatchSampler(data.RandomSampler(range(96)), 8, False)
    train(loader(data.TensorDataset(torch.rand(96, 4)), sampler=batches, batch_size=None))


def healthy_own_cycle():
    batches = loader(Rows(change=noise), shuffle=True)
    steps((each for _epoch in itertools.count() for each in batches), 40)


def healthy_thread():
    def fill():
        for batch in loader(Rows(160), shuffle=True):
            waiting.put(batch)

    waiting, model = queue.Queue(2), Model()
    threading.Thread(target=fill).start()
    for _step in range(20):
        model.step(waiting.get())


def healthy_without_an_optimiser():
    batches = loader(Rows(change=noise), shuffle=True)
    for _epoch in range(2):
        for _batch in batches:
            time.sleep(0.001)


def healthy_on_ranks():
    sampler = data.DistributedSampler(rows := Rows(97, noise))
    train(loader(rows, 1, sampler=sampler), held_out(), tell=sampler)


def healthy_stream_on_ranks():
    train(loader(stream := Stream(128, change=noise), 2), tell=stream)


def healthy_own_parts_on_ranks():
    train(loader(Rows(first=500 * distributed.get_rank()), shuffle=True))
    if distributed.get_rank() == 0:
        validate(held_out())


def healthy_exact_validation_on_ranks():
    sampler = data.DistributedSampler(rows := Rows())
    part = loader(Rows(41, first=1000), sampler=range(distributed.get_rank(), 41, 2))
    train(loader(rows, sampler=sampler), part, tell=sampler)


def workers_repeat():
    train(loader(stream := Stream(by_worker=False, change=noise), 2), tell=stream)


def sampler_misses_some():
    class Short(data.Sampler):
        def __iter__(self):
            return iter(random.sample(range(80), 80))

    train(loader(Rows(), sampler=Short()))


def sampler_repeats_some():
    class Doubling(data.Sampler):
        def __iter__(self):
            return (n // 2 for n in random.sample(range(96), 96))

    train(loader(Rows(), sampler=Doubling()))


def reseeded_before_each_epoch():
    model, batches = Model(), loader(Rows(), shuffle=True)
    for _epoch in range(2):
        torch.manual_seed(0)
        for batch in batches:
            model.step(batch)


def stream_without_set_epoch():
    train(loader(Stream(), 1))


def dataset_without_set_epoch():
    train(loader(ByEpoch(), shuffle=True))


def persistent_workers_miss_set_epoch():
    train(loader(stream := Stream(), 2, persistent_workers=True), tell=stream)


def workers_share_a_generator():
    rows = Rows()
    rows.rng = np.random.default_rng(0)
    rows.change = lambda _index: rows.rng.random()
    train(loader(rows, 2, shuffle=True, persistent_workers=True))


def epochs_replay_their_numbers():
    rows = Rows(change=lambda _index: np.random.rand())
    train(loader(rows, 1, shuffle=True, worker_init_fn=np.random.seed))


def samples_reseed():
    train(loader(Rows(change=lambda n: (random.seed(n), random.random())[1]), shuffle=True))


def augmentation_is_cached():
    train(loader(Rows(change=cache(noise)), shuffle=True))


def changed_in_place():
    class InPlace(Rows):
        def __getitem__(self, index):
            return self.stored[index].sub_(0.1)

    rows = InPlace()
    rows.stored = torch.rand(96, 12)
    train(loader(rows, shuffle=True))


def cycled():
    steps(itertools.cycle(loader(Rows(), shuffle=True)), 40)


def wrong_length():
    class Long(Stream):
        def __len__(self):
            return 200

    len(batches := loader(stream := Long()))
    train(batches, tell=stream)


def empty_again():
    class Once(data.IterableDataset):
        rows = iter(Stream())

        def __iter__(self):
            return self.rows

    train(loader(Once()))


def workers_share_a_file():
    class OneFile(Rows):
        file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        file.write(np.arange(96 * 200).tobytes())

        def __getitem__(self, index):
            self.file.seek(8 * index)
            time.sleep(0.002)
            return np.frombuffer(self.file.read(8), np.int64).copy()

    train(loader(OneFile(), 2, shuffle=True))


def validation_is_augmented():
    first, second = data.random_split(photos("train", *RANDOM_CROP), [24, 16])
    train(loader(first, shuffle=True), loader(second, batch_size=4), epochs=1)


def validation_changes():
    train(loader(Rows(), shuffle=True), loader(Rows(40, noise, first=1000)))


def validation_overlaps_by_files():
    first, second = photos("train", *RANDOM_CROP), photos("train")
    train(
        loader(data.Subset(first, range(30)), shuffle=True),
        loader(data.Subset(second, range(20, 40))),
    )


def validation_overlaps_by_content():
    train(loader(Rows(), shuffle=True), loader(Rows(40, first=81)))


def classes_differ():
    train(loader(photos("train"), shuffle=True), loader(photos("val-without-a")))


def nan():
    train(loader(Rows(change=lambda index: float("nan") if index == 50 else 0), shuffle=True))


def divided_twice():
    floats = [transforms.ToTensor(), lambda each: each / 255, TO_FLOATS[1]]
    train(loader(photos("train", floats=floats), shuffle=True))


def normalised_twice():
    train(loader(photos("train", floats=[*TO_FLOATS, TO_FLOATS[1]]), shuffle=True))


def labels_are_masked():
    def cut(rows):
        return (batch := padded(rows)) | {"labels": torch.full_like(batch["labels"], -100)}

    train(loader(token_rows(), shuffle=True, collate_fn=cut))


def end_token_is_padding():
    def by_id(rows):
        ids = (batch := padded(rows, 2))["input_ids"]
        return batch | {"labels": ids.masked_fill(ids == 2, -100)}

    train(loader(token_rows(), shuffle=True, collate_fn=by_id))


def masks_are_blended():
    train(segments(transforms.InterpolationMode.BILINEAR))


def no_sampler_on_ranks():
    train(loader(Rows(), shuffle=True))


def no_set_epoch_on_ranks():
    train(loader(rows := Rows(), sampler=data.DistributedSampler(rows)))


def other_seeds_on_ranks():
    sampler = data.DistributedSampler(rows := Rows(), seed=distributed.get_rank())
    train(loader(rows, sampler=sampler), tell=sampler)


def whole_stream_on_ranks():
    train(loader(stream := Stream(by_rank=False)), tell=stream)


def padded_validation_on_ranks():
    sampler, held = data.DistributedSampler(rows := Rows()), Rows(41, first=1000)
    validation = loader(held, sampler=data.DistributedSampler(held, shuffle=False))
    train(loader(rows, sampler=sampler), validation, tell=sampler)


def healthy_but_on_one_core():
    def bind(_worker):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    train(loader(Rows(), 2, shuffle=True, worker_init_fn=bind))


if __name__ == "__main__":
    if "RANK" in os.environ:
        distributed.init_process_group("gloo")
    globals()[sys.argv[1]]()
