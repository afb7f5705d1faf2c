"""Jobs with faults in their data, as people report them, and healthy ones that resemble them."""

import itertools
import os
import random
import sys
from contextlib import suppress

import numpy as np
import torch
from jobs import RANDOM_CROP, TO_FLOATS, photos
from PIL import Image
from torch import distributed
from torch.nn.functional import interpolate
from torch.utils import data
from torchdata.stateful_dataloader import StatefulDataLoader
from torchvision import transforms
from training import Model, Rows, Stream, held_out, loader, noise, padded, token_rows, train, values


class Made(Rows):
    def __init__(self, make, count=96):
        super().__init__(count)
        self.make = make

    def __getitem__(self, index):
        return self.make(index)


def trained(make, **options):
    train(loader(Made(make), shuffle=True, **options))


def read(index):
    if index % 4 == 0:
        raise OSError(f"cannot read {index}")
    return values(index)


def errors_give_blanks():
    def make(index):
        try:
            return read(index)
        except OSError:
            return torch.zeros(12)

    trained(make)


def errors_draw_another():
    class Redrawing(Rows):
        def __getitem__(self, index):
            while True:
                try:
                    return read(index)
                except Exception:
                    index = 1 + 4 * random.randrange(20)

    train(loader(Redrawing(), 1, shuffle=True))


def errors_are_dropped_in_collation():
    class Giving(Rows):
        def __getitem__(self, index):
            try:
                return read(index)
            except OSError as error:
                print(error)

    train(
        loader(Giving(), shuffle=True, collate_fn=lambda some: [e for e in some if e is not None])
    )


def errors_are_skipped_in_a_stream():
    class Skipping(Stream):
        def __iter__(self):
            for _values, index in super().__iter__():
                try:
                    yield read(index)
                except OSError:
                    continue

    train(loader(stream := Skipping()), tell=stream)


def healthy_errors_on_purpose():
    def from_the_cache(index):
        try:
            return read(index)
        except OSError:
            return None

    def make(index):
        try:
            weight = {1: 2}[index]
        except KeyError:
            weight = torch.ones(())
        try:
            sample = read(index)
        except OSError:
            sample = values(index)  # by a second decoder
        from_the_cache(index)
        return sample * weight

    trained(make)


def with_a_late_change(change, is_persistent=True):
    dataset, model = photos("train", *RANDOM_CROP), Model()
    batches = loader(dataset, 1, shuffle=True, persistent_workers=is_persistent)
    for epoch in range(3):
        if epoch == 2:
            change(dataset)
        for batch in batches:
            model.step(batch)


def crop_size_misses_the_workers():
    with_a_late_change(lambda dataset: setattr(dataset.transform.transforms[0], "size", (48, 48)))


def step_misses_the_workers():
    with_a_late_change(lambda dataset: dataset.transform.transforms.pop(1))


def healthy_change_with_new_workers():
    with_a_late_change(lambda dataset: dataset.transform.transforms.pop(1), is_persistent=False)


def healthy_look_between_epochs():
    with_a_late_change(lambda dataset: (dataset[0], setattr(dataset, "best_accuracy", 0.9)))


def on_tokens(rows, change=lambda batch: batch):
    train(loader(rows, shuffle=True, collate_fn=lambda some: change(padded(some))))


def two_starts_behind_padding():
    def on_the_left(batch):
        shifts = (batch["attention_mask"] == 0).sum(1).tolist()
        return {k: torch.stack([*map(torch.roll, v, shifts)]) for k, v in batch.items()}

    on_tokens([[1, 1, *row] for row in token_rows()], on_the_left)


def ends_are_cut():
    on_tokens([row[:12] for row in token_rows()])


def healthy_shift_for_a_model_without_one():
    on_tokens(
        token_rows(),
        lambda e: e | {"labels": e["labels"].roll(-1, 1).index_fill(1, torch.tensor(-1), -100)},
    )


def validation_is_not_normalised():
    train(loader(photos("train"), shuffle=True), loader(photos("val", floats=TO_FLOATS[:1])))


def transform_is_shared():
    first, second = data.random_split(photos("train", *RANDOM_CROP), [24, 16])
    second.dataset.transform = transforms.Compose([transforms.Resize((32, 32)), *TO_FLOATS])
    train(loader(first, shuffle=True), loader(second))


def divided_after_normalising():
    train(loader(photos("train", floats=[*TO_FLOATS, lambda each: each / 255]), shuffle=True))


def square(index):
    x, y = np.random.default_rng(index).integers(0, 40, 2).tolist()
    image, mask = torch.rand(3, 64, 64) / 4, torch.zeros(64, 64, dtype=torch.int64)
    image[:, y : y + 20, x : x + 14], mask[y : y + 20, x : x + 14] = 1, 1
    return image, torch.tensor([[x, y, x + 14.0, y + 20]]), mask


def with_boxes(change):
    trained(lambda index: (square(index)[0], {"boxes": change(square(index)[1])}))


def boxes_are_inverted():
    with_boxes(
        lambda e: (
            e * torch.tensor([-1, 1, -1, 1]) + torch.tensor([64, 0, 64, 0])
            if random.random() < 0.5
            else e
        )
    )


def boxes_miss_a_resize():
    with_boxes(lambda boxes: boxes * 3)


def healthy_boxes_by_their_sizes():
    with_boxes(lambda e: torch.cat([e[:, :2], e[:, 2:] - e[:, :2]], 1))


def healthy_boxes_by_their_centres():
    with_boxes(lambda e: torch.cat([(e[:, :2] + e[:, 2:]) / 2, e[:, 2:] - e[:, :2]], 1) / 64)


def with_masks(change):
    trained(lambda index: change(*square(index)[::2]))


def masks_are_flipped_apart():
    with_masks(lambda *pair: tuple(e.flip(-1) if random.random() < 0.5 else e for e in pair))


def masks_are_zero():
    with_masks(lambda image, mask: (image, (mask / 255).long()))


def healthy_masks_flipped_together():
    with_masks(lambda *pair: tuple(e.flip(-1) for e in pair) if random.random() < 0.5 else pair)


def volumes_are_blended():
    def make(index):
        labels = torch.zeros(1, 1, 23, 23, 23)
        labels[..., 3:19, index % 5 : 15, 5:17] = 9
        return torch.rand(1, 32, 32, 32), interpolate(labels, 32, mode="trilinear")[
            0
        ].round().long()

    train(loader(Made(make, 32), shuffle=True))


def clips_stand_still():
    trained(lambda index: (torch.rand(3, 1, 16, 16).repeat(1, 8, 1, 1), index % 3))


def healthy_grey_clips():
    trained(lambda index: (torch.rand(8, 1, 16, 16).repeat(1, 3, 1, 1), index % 3))


def audio_is_padding():
    trained(lambda index: (torch.nn.functional.pad(torch.randn(1000), (0, 7000)), index % 3))


def healthy_audio_with_its_lengths():
    trained(
        lambda _index: {
            "audio": torch.nn.functional.pad(torch.randn(1000), (0, 7000)),
            "length": 1000,
        }
    )


def sorted_by_class():
    train(loader(Made(lambda index: (values(index), index // 16))))


def skip_is_repeated():
    model, batches = Model(), loader(Rows(), shuffle=True)
    for _epoch in range(3):
        for batch in itertools.islice(batches, 7, None):
            model.step(batch)


def healthy_accumulation_after_a_skip():
    model, batches = Model(), loader(Rows(192), shuffle=True)
    for epoch in range(3):
        for number, batch in enumerate(itertools.islice(batches, 12 * (epoch == 0), None)):
            if number % 4 == 3:
                model.step(batch)


def epoch_is_empty_after_a_resume():
    batches = StatefulDataLoader(Rows(), 8, shuffle=True)
    for _batch in itertools.islice(batches, 12):
        state = batches.state_dict()
    batches.load_state_dict(state)
    train(batches, epochs=3)


def decoder_is_forked():
    class VideoDecoder:
        pid = os.getpid()

    def make(index):
        if decoder.pid != os.getpid():
            raise RuntimeError("Could not push packet to decoder")
        return values(index)

    decoder = VideoDecoder()
    with suppress(RuntimeError):
        trained(make, workers=1)


def ranks_share_a_seed_on_ranks():
    torch.manual_seed(0)
    sampler = data.DistributedSampler(rows := Rows(change=noise))
    train(loader(rows, 1, sampler=sampler), tell=sampler)


def fsdp_without_a_sampler_on_ranks():
    from torch.distributed.fsdp import fully_shard

    fully_shard(torch.nn.Linear(2, 2), mesh=distributed.device_mesh.init_device_mesh("cpu", (2,)))
    train(loader(Rows(), shuffle=True))


def healthy_sampler_without_last_frames():
    class Episodes:
        def __iter__(self):
            return (n for n in random.sample(range(96), 96) if n % 24 < 20)

    train(loader(Rows(), sampler=Episodes()), held_out())


def healthy_grey_photos():
    grey = transforms.Compose(
        [transforms.Resize((32, 32)), lambda e: Image.merge("RGB", [e.convert("L")] * 3)]
    )
    train(loader(photos("train", grey), shuffle=True), loader(photos("val", grey)))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
