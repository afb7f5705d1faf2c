"""What `faster` promises of loaders, files, targets and the rest of the program."""

import builtins
import copy
import io
import os
import pickle
import random
import threading
import time

import numpy as np
import torch
from comparing import (
    epoch,
    floats,
    held_against,
    levels_apart,
    said_by_faster,
    seed,
    states,
    tutorial,
)
from PIL import Image, ImageDraw, ImageEnhance, ImageFile
from torch.utils import data
from torchvision import transforms, tv_tensors
from torchvision.datasets import ImageFolder
from torchvision.transforms import v2

from loaderbench_runtime import faster
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.images.processing import PROCESSING
from loaderbench_runtime.images.sound_jpeg import SoundJpeg, sound_jpeg
from loaderbench_runtime.processing import Function, Work


class Own(data.Dataset):
    def __init__(self, folder, make, pattern="photos/*/*"):
        self.paths, self.make = sorted(folder.glob(pattern)), make

    def __len__(self):
        return len(self.paths)

    def __getitem__(self, number):
        return self.make(self.paths[number])


def rgb(path):
    return Image.open(path).convert("RGB")


def photos(folder):
    return ImageFolder(folder / "photos", tutorial())


def mixup(samples):
    return v2.MixUp(num_classes=2)(*data.default_collate(samples))


def case_a_loader_keeps_its_sampler_collation_attributes_and_order(folder):
    dataset = data.Subset(data.ConcatDataset([photos(folder)] * 4), range(3, 40))
    sampler = data.WeightedRandomSampler(range(1, 38), 37)
    loader = data.DataLoader(
        dataset, 8, sampler=sampler, collate_fn=mixup, drop_last=True, num_workers=2
    )
    loader.note = "mine"
    before, fast = dict(vars(loader)), faster(loader)
    assert (type(fast), len(fast), vars(loader)) == (data.DataLoader, 4, before)
    assert [name for name, value in before.items() if vars(fast)[name] is not value] == ["dataset"]
    assert (isinstance(fast.dataset, data.Subset), fast.dataset.indices) == (True, range(3, 40))
    assert 0 < levels_apart(epoch(loader), epoch(fast)) < 0.5


def case_spawned_workers_share_the_cache_and_give_the_same(folder):
    loader = data.DataLoader(photos(folder), 4, num_workers=1)
    wanted = epoch(loader)
    for method in ("spawn", "forkserver"):
        loader.multiprocessing_context = method
        fast = faster(loader, cache_gb=0.1)
        assert levels_apart(wanted, epoch(fast)) < 0.5
        assert decodings_in(lambda fast=fast: [fast.dataset[n] for n in range(12)]) == 0


def case_a_dataset_shares_its_attributes_and_can_be_copied(folder):
    fast = faster(dataset := photos(folder))
    fast.epoch = 3
    (other := copy.copy(fast)).transform = None
    assert (dataset.epoch, fast.classes, dataset.transform is None) == (3, ["a", "b"], False)
    assert (type(other[0][0]), len(fast + fast)) == (Image.Image, 24)
    for twin in (pickle.loads(pickle.dumps(fast)), copy.deepcopy(fast), faster(fast)):
        assert max(held_against(fast, twin)) == 0


def case_the_rest_of_the_program_sees_no_change(folder):
    def functions():
        owners = (Image.Image, ImageFile.ImageFile, ImageEnhance, transforms.Compose, builtins, io)
        collation = data._utils.collate.default_collate_fn_map
        return [dict(vars(each)) for each in (*owners, transforms.functional)], dict(collation)

    def in_another_thread(path):
        thread = threading.Thread(target=lambda: kinds.add(type(rgb(path).resize((200, 200)))))
        thread.start()
        thread.join()
        return tutorial()(rgb(path))

    kinds, dataset = set(), Own(folder, in_another_thread)
    dataset[0], seed(1)
    before = functions(), states(), dict(os.environ)
    fast = faster(dataset)
    assert (functions(), states(), dict(os.environ)) == before
    epoch(data.DataLoader(fast, 12))
    assert (functions(), kinds) == (before[0], {Image.Image})


def case_the_check_moves_no_generator_file_or_pipe_of_the_dataset_s(folder):
    class Stream(data.IterableDataset):
        def __init__(self, names):
            self.names, self.draws = names, np.random.default_rng(5)

        def __iter__(self):
            for name in self.names:
                yield tutorial()(rgb(name.strip())), self.draws.random()

    (listing := folder / "names.txt").write_text("".join(f"{p}\n" for p in Own(folder, None).paths))
    wanted = epoch(Stream(listing.open()))
    fast, said = said_by_faster(Stream(listing.open()))
    assert ("sped up" in said, levels_apart(wanted, epoch(fast)) < 0.5) == (True, True)
    reading, writing = os.pipe()
    os.write(writing, listing.read_bytes())
    os.close(writing)
    assert levels_apart(wanted, epoch(faster(Stream(open(reading))))) == 0  # noqa: SIM115


def case_a_shortcut_that_changes_a_target_or_the_pixels_is_dropped(folder):
    def with_checksum(path):
        image = rgb(path).resize((150, 150))
        return transforms.Compose(floats())(image), int(np.asarray(image).sum())

    def lowest_bits(image):
        return image.point(lambda value: value * 97 % 256)

    def soft_mask(path):
        image = transforms.functional.to_tensor(rgb(path).resize((300, 300)))
        return image, (image[:1] > 0.5).float()

    for make, cause in [
        (with_checksum, "a target differed"),
        (soft_mask, "a target differed"),
        (
            lambda path: tutorial(lowest_bits)(rgb(path)),
            "the pixels differed",
        ),
    ]:
        fast, said = said_by_faster(dataset := Own(folder, make))
        assert f" out, since {cause}" in said, said
        assert "making tensors" in said.splitlines()[0]
        assert max(held_against(dataset, fast)) < 1.5


def case_what_cannot_be_checked_or_gains_nothing_is_left_alone(folder):
    for dataset, cause in [
        (
            Own(folder, lambda path: (tutorial()(rgb(path)), os.urandom(4))),
            "differ from run to run",
        ),
        (Own(folder, lambda path: 1 / 0), "ZeroDivisionError"),
        (Own(folder, lambda path: transforms.ToTensor()(rgb(path)), "unusual/grey.jpg"), "no work"),
        (data.TensorDataset(torch.arange(9)), "no work on Pillow's images"),
    ]:
        fast, said = said_by_faster(loader := data.DataLoader(dataset))
        assert (fast is loader, cause in said) == (True, True), said


def case_bad_arguments_are_refused(folder):
    for given, options in [
        (3, {}),
        ([], {"cache_gb": -1}),
        ([], {"cache_gb": 1e9}),
        ([], {"cache_gb": "8"}),
    ]:
        assert outcome(lambda g=given, o=options: faster(g, **o))[0] in (TypeError, ValueError)


def case_boxes_and_masks_stay_exact(folder):
    steps = [v2.RandomResizedCrop(128), v2.RandomHorizontalFlip(), v2.GaussianBlur(5), v2.ToImage()]

    def detect(path):
        image = rgb(path)
        boxes = tv_tensors.BoundingBoxes(
            [[9, 9, 80, 70]], format="XYXY", canvas_size=image.size[::-1]
        )
        mask = tv_tensors.Mask(image.convert("L").point(lambda value: value // 64))
        return v2.Compose(steps)(image, {"boxes": boxes, "mask": mask})

    def segment(path):
        mask = rgb(path).crop((5, 5, 99, 99)).resize((64, 64), Image.Resampling.NEAREST)
        return tutorial()(rgb(path)), {"mask": transforms.ToTensor()(mask)}

    for make in (detect, segment):
        fast, said = said_by_faster(dataset := Own(folder, make))
        assert ("resizing" in said, "It left" in said) == (True, False), said
        assert max(held_against(dataset, fast)) < 1
        for number in range(len(dataset)):
            wanted, got = ((seed(number), each[number][1])[1] for each in (dataset, fast))
            assert levels_apart(wanted, got) == 0


def outcome(make):
    try:
        return make()
    except Exception as error:
        return type(error), str(error)


def case_unusual_files_give_what_they_gave_with_the_cache_and_without(folder):
    def make(path):
        with Image.open(path) as image:
            image.load()
        text = getattr(image, "text", None) if path.stem == "plain" else None
        return transforms.ToTensor()(image.convert("RGB").crop((3, 5, 60, 50))), image, text

    dataset = data.ConcatDataset([Own(folder, make), Own(folder, make, "unusual/*")])
    for options in ({}, {"cache_gb": 0.1}):
        fast, said = said_by_faster(dataset, **options)
        assert ("sped up" in said, "It left" in said) == (True, False), said
        assert max(held_against(dataset, fast) + held_against(dataset, fast)) == 0


def case_a_damaged_file_raises_where_it_did(folder):
    def make(file):
        image = outcome(lambda: rgb(file))  # as datasets that skip bad files do
        return image if isinstance(image, tuple) else np.array(image.crop((0, 0, 20, 20)))

    fast, draws, raised = faster(dataset := Own(folder, make)), random.Random(0), 0
    sound = dataset.paths[0].read_bytes()
    for number in range(300):
        place = draws.randrange(650 if number % 2 else len(sound))
        noise = draws.choice([draws.randbytes(1), b"\xff" + draws.randbytes(1)])
        damaged = sound[:place] + (noise + sound[place + len(noise) :] if number % 5 else b"")
        if (jpeg := sound_jpeg(damaged)) and jpeg.size[0] * jpeg.size[1] > 4e6:
            continue
        (path := folder / "damaged.jpg").write_bytes(damaged)
        dataset.paths[0] = path
        raised += isinstance(wanted := dataset[0], tuple)
        assert levels_apart(wanted, fast[0]) == 0, number
    assert 60 < raised < 240


def case_an_image_can_be_drawn_on_read_and_kept(folder):
    def make(path):
        image = rgb(path)
        part, untouched = image.crop((10, 10, 90, 90)), image.crop((10, 10, 90, 90))
        image.paste(255, (0, 0, 50, 50))
        ImageDraw.Draw(part).line((0, 0, 80, 80), "red")
        (small := Image.open(path)).thumbnail((40, 40))
        access = (dotted := rgb(path)).load()
        access[1, 1] = access[50, 50]
        pickled = pickle.loads(pickle.dumps(untouched.copy()))
        return image, part, untouched, small, dotted, pickled, untouched.copy() == untouched.copy()

    fast, said = said_by_faster(dataset := Own(folder, make))
    assert ("decoding" in said, max(held_against(dataset, fast))) == (True, 0), said


def decodings_in(work):
    calls, originals = [], (SoundJpeg.decode, ImageFile.ImageFile.load_prepare)
    SoundJpeg.decode = lambda *given: (calls.append(1), originals[0](*given))[1]
    ImageFile.ImageFile.load_prepare = lambda image: (calls.append(1), originals[1](image))[1]
    work()
    SoundJpeg.decode, ImageFile.ImageFile.load_prepare = originals
    return len(calls)


def case_the_cache_keeps_what_fits_for_all_workers_and_no_random_step(folder):
    dataset = photos(folder)
    for bound, least, most in ((0.1, 0, 0), (0.002, 1, 11)):
        fast = faster(data.DataLoader(dataset, 2, num_workers=2), cache_gb=bound)
        assert levels_apart(epoch(fast, 1), epoch(fast, 2)) > 10
        assert least <= decodings_in(lambda fast=fast: [fast.dataset[n] for n in range(12)]) <= most
        assert max(held_against(dataset, fast.dataset)) < 1.5
        file = fast.dataset._faster_shortcuts.cache._file
        assert 0 < os.fstat(file.fileno()).st_size <= bound * 1e9


def case_kept_batches_are_never_written_over(folder):
    loader = data.DataLoader(data.ConcatDataset([photos(folder)] * 12), 8, num_workers=1)
    wanted, fast = epoch(loader), faster(loader)
    seed(0)
    kept = {number: batch for number, batch in enumerate(fast) if number % 3 == 0}
    assert levels_apart(wanted[::3], list(kept.values())) < 0.5


def case_a_tuned_recipe_gives_a_function_the_same_shortcuts(folder):
    work = Work((Function(tutorial()),), "labels", "", Decoding())
    stock, tuned = PROCESSING.stock(work), PROCESSING.tuned(work)
    stored = [(path.read_bytes(), 1) for path in Own(folder, None).paths]
    tuned.check_on(stored)
    assert {"decoding", "resizing", "making tensors"} <= tuned._shortcuts.names
    wanted, got = (epoch(each.from_bytes(*one) for one in stored) for each in (stock, tuned))
    assert 0 < levels_apart(wanted, got) < 1.5


def case_a_batch_of_v2_s_images_keeps_its_type(folder):
    steps = [v2.ToImage(), v2.RandomResizedCrop(224), v2.ToDtype(torch.float32, scale=True)]
    loader = data.DataLoader(ImageFolder(folder / "photos", v2.Compose(steps)), 6, num_workers=1)
    assert (fast := faster(loader)) is not loader
    assert levels_apart(epoch(loader), epoch(fast), 255) < 1


def slowly_opened():
    """Makes opening an image slow. Gives a list of the threads that open one."""
    openers, original = [], io.open

    def slow_open(file, *others, **keywords):
        if str(file).endswith(".jpg"):
            openers.append(threading.current_thread())
            time.sleep(0.005)
        return original(file, *others, **keywords)

    builtins.open = io.open = slow_open
    return openers


def case_slow_files_are_read_side_by_side_and_each_once(folder):
    def pair(path):
        other = paths[(paths.index(path) + 5) % 12]
        return (
            random.random(),
            tutorial()(rgb(path)),
            tutorial()(rgb(io.BytesIO(other.read_bytes()))),
        )

    paths, openers = Own(folder, None).paths, slowly_opened()
    for dataset, opened in ((photos(folder), 12), (Own(folder, pair), 24)):
        fast, said = said_by_faster(loader := data.DataLoader(dataset, 4))
        wanted = epoch(loader)
        openers.clear()
        assert (levels_apart(wanted, epoch(fast)) < 0.5, "reading files" in said) == (True, True)
        assert (len(openers), threading.main_thread() in openers) == (opened, False)


def case_reading_ahead_spares_a_dataset_that_it_would_disturb(folder):
    def forgiving(path):
        try:
            return tutorial()(rgb(path))
        except:  # noqa: E722
            bad.add(path)
            return torch.zeros(3, 128, 128)

    def drawing_first(path):
        return draws.random(), tutorial()(rgb(path))

    bad, draws = set(), np.random.default_rng(0)
    slowly_opened()
    for make in (forgiving, drawing_first):
        fast, said = said_by_faster(data.DataLoader(Own(folder, make), 4))
        epoch(fast)
        assert ("reading files" in said.splitlines()[0], "decoding" in said, bad) == (
            False,
            True,
            set(),
        )
