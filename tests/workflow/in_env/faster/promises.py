"""What `faster` promises of loaders, files, targets and the rest of the program."""

import builtins
import copy
import gc
import io
import os
import pickle
import random
import threading
import time
import tracemalloc
from pathlib import Path

import numpy as np
import torch
from comparing import (
    ROUNDED,
    compared,
    epoch,
    held_against,
    levels_apart,
    said_by,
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
from loaderbench_runtime.images import arrays
from loaderbench_runtime.images.processing import PROCESSING
from loaderbench_runtime.images.valid_jpeg import ValidJpeg, valid_jpeg
from loaderbench_runtime.processing import Function, Work
from loaderbench_runtime.speedup import self_check, worker_memory
from loaderbench_runtime.speedup.fast_function import tuned_work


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
    assert 0 < levels_apart(epoch(loader), epoch(fast)) < ROUNDED


def case_spawned_workers_share_the_cache_and_give_the_same(folder):
    loader = data.DataLoader(photos(folder), 4, num_workers=1)
    wanted = epoch(loader)
    for method in ("spawn", "forkserver"):
        loader.multiprocessing_context = method
        fast = faster(loader, cache_gb=0.1)
        assert levels_apart(wanted, epoch(fast)) < ROUNDED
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
    dataset[0], faster([]), seed(1)
    before = functions(), states(), dict(os.environ)
    fast = faster(dataset)
    assert (functions(), states(), dict(os.environ)) == before
    epoch(data.DataLoader(fast, 12))
    assert (functions(), kinds) == (before[0], {Image.Image})


def case_it_says_once_what_it_did_and_claims_nothing_else(folder):
    loader = data.DataLoader(data.ConcatDataset([photos(folder)] * 4), 8, num_workers=2)
    fast, said = said_by(lambda: faster(loader))
    assert said == ""
    lines = said_by(lambda: (epoch(fast), epoch(fast)))[1].splitlines()
    assert [line[:25] for line in lines] == ["faster: sped up decoding,"]
    assert "sped up nothing" in compared(data.DataLoader(data.TensorDataset(torch.arange(9))))[1]
    assert "no batch was made" in said_by(lambda: bool(faster(loader)))[1]


def case_wrappers_are_taken_and_started_loaders_are_left(folder):
    class Wrapper:
        def __init__(self, *loaders):
            self.loaders = list(loaders)

        def __iter__(self):
            return zip(*self.loaders, strict=True)

    loader = data.DataLoader(photos(folder), 4, num_workers=1, persistent_workers=True)
    plain = data.DataLoader(photos(folder), 4)
    levels, said = compared(wrapper := Wrapper(Wrapper(plain), plain))
    assert (0 < levels < ROUNDED, "decoding" in said, wrapper.loaders[1]) == (True, True, plain)
    next(iter(loader))
    wrapper.iterator = iter(plain)
    for given, cause in [(loader, "started"), (wrapper, "started"), (Wrapper(), "no DataLoader")]:
        fast, said = said_by(lambda given=given: faster(given))
        assert (fast is given, "changed nothing" in said, cause in said) == (True,) * 3, said


def case_the_users_code_runs_as_often_and_in_the_same_order(folder):
    def make(path):
        calls.append(path)
        try:
            return tutorial(lambda image: calls.append("step") or image)(rgb(path))
        except BaseException as error:
            calls.append(error)

    class Counted(Own):
        def __len__(self):
            calls.append("len")
            return 12

    def init(_worker):
        raise AssertionError

    slowly_opened()
    calls = []
    loader = data.DataLoader(Counted(folder, make), 4, True, worker_init_fn=init)
    calls.clear()
    epoch(loader)
    wanted, calls[:] = calls.copy(), []
    fast = faster(loader, cache_gb=0.1)
    assert calls == []
    assert ("reading files" in said_by(lambda: epoch(fast))[1], calls) == (True, wanted)


def case_a_stream_is_read_once(folder):
    class Stream(data.IterableDataset):
        def __iter__(self):
            for name in names:
                yield tutorial()(rgb(name.strip()))

    reading, writing = os.pipe()
    os.write(writing, "".join(f"{each}\n" for each in Own(folder, None).paths).encode())
    os.close(writing)
    with open(reading) as names:
        samples, said = said_by(lambda: epoch(faster(Stream())))
    assert (len(samples), "resizing" in said) == (12, True)


def case_only_pixels_from_a_jpeg_are_rounded_otherwise(folder):
    def pasted(path):
        (image := rgb(path)).paste(mask, (5, 5))
        return image

    def drawn(path):
        ImageDraw.Draw(image := rgb(path)).line((0, 0, 150, 90), "red")
        return image

    mask = Image.effect_noise((190, 190), 90).convert("RGB")
    mask.save(stored := folder / "mask.png")
    steps = transforms.Compose([tutorial(transforms.GaussianBlur(5)).transforms[n] for n in (0, 2)])
    for source in [
        lambda _path: rgb(stored),
        pasted,
        drawn,
        lambda path: Image.blend(rgb(path).crop((0, 0, 190, 190)), mask, 0.5),
        lambda path: Image.merge(
            "RGB", [*rgb(path).crop((0, 0, 190, 190)).split()[:2], mask.split()[0]]
        ),
    ]:
        dataset = Own(folder, lambda path, source=source: steps(source(path)))
        for options in ({}, {"pixels": "close", "cache_gb": 0.1}):
            fast = faster(dataset, **options)
            assert max(held_against(dataset, fast) + held_against(dataset, fast)) == 0


def case_no_result_depends_on_the_cache_or_on_which_calls_were_checked(folder):
    def make(path):
        small = transforms.Compose([transforms.Resize(70), transforms.RandomCrop(64)])
        return tutorial()(image := rgb(path)), small(image)

    Image.open(folder / "photos/a/00.jpg").save(folder / "photos/a/00.jpeg", progressive=True)
    dataset = Own(folder, make)
    try:
        for pixels in ("rounded", "close"):
            first = faster(dataset, pixels=pixels)
            for bound in (0, 0.002, 0.1):
                fast = faster(dataset, bound, pixels=pixels)
                assert max(held_against(first, fast) + held_against(first, fast)) == 0
    finally:
        (folder / "photos/a/00.jpeg").unlink()


def case_a_shortcut_that_differs_or_lacks_a_name_turns_itself_off(folder):
    def missing(*_arguments):
        raise AttributeError("_new_shared_fd_cpu")

    resized, decode = arrays.resized, ValidJpeg.decode
    arrays.resized = lambda *given: resized(*given) ^ 4
    ValidJpeg.decode = lambda *given: decode(*given) ^ 1
    worker_memory.empty_batch = missing
    levels, said = compared(data.DataLoader(photos(folder), 6, num_workers=2))
    assert levels == 0
    for name in ("resizing", "decoding", "reusing the memory of batches"):
        assert said.count(f"turned {name} off") == 1, said


def case_a_later_difference_is_found_too(folder):
    fast = faster(Own(folder, lambda path: rgb(path).resize((99, 99)).tobytes(), "photos/a/00*"))
    resized, self_check.LATER_EVERY = arrays.resized, 20
    assert "turned" not in said_by(lambda: [fast[0] for _ in range(10)])[1]
    arrays.resized = lambda *given: resized(*given) ^ 4
    assert "turned resizing off" in said_by(lambda: [fast[0] for _ in range(10)])[1]


def case_a_function_that_the_program_has_replaced_is_left_alone(folder):
    resize, calls = Image.Image.resize, []
    Image.Image.resize = lambda *given: calls.append(1) or resize(*given)
    levels, said = compared(data.DataLoader(photos(folder), 12))
    assert (levels, len(calls), "left PIL.Image.Image.resize alone" in said) == (0, 24, True), said


def case_a_kept_image_holds_only_its_own_pixels(folder):
    def make(path):
        image = rgb(path)
        kept.extend([image.resize((64, 64)), image.crop((0, 0, 64, 64))])
        assert [type(each) for each in (image, *kept)] == [Image.Image] * (1 + len(kept))
        return transforms.ToTensor()(image).mean()

    kept, fast = [], faster(Own(folder, make, "photos/*/03.jpg"))
    fast[0], tracemalloc.start()
    [fast[0] for _ in range(10)], gc.collect()
    assert tracemalloc.get_traced_memory()[0] < 1300 * 900 * 3 * 1.5  # that of the latest file
    assert levels_apart(kept[:2], kept[-2:]) == 0


def case_bad_arguments_are_refused(folder):
    for given, options in [
        (3, {}),
        ([], {"cache_gb": -1}),
        ([], {"cache_gb": 1e9}),
        ([], {"cache_gb": "8"}),
        ([], {"cache_dir": folder}),
        ([], {"cache_gb": 1, "cache_dir": folder / "photos/a/00.jpg"}),
        ([], {"pixels": "same"}),
        ("data/train", {}),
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
        fast = faster(dataset := Own(folder, make))
        assert 0 < max(held_against(dataset, fast)) < 2 * ROUNDED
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
        fast = faster(dataset, **options)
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
        if (jpeg := valid_jpeg(damaged)) and jpeg.size[0] * jpeg.size[1] > 4e6:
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

    levels, said = said_by(lambda: held_against(own := Own(folder, make), faster(own)))
    assert ("decoding" in said, max(levels)) == (True, 0), said


def decodings_in(work):
    calls, originals = [], (ValidJpeg.decode, ImageFile.ImageFile.load_prepare)
    ValidJpeg.decode = lambda *given: (calls.append(1), originals[0](*given))[1]
    ImageFile.ImageFile.load_prepare = lambda image: (calls.append(1), originals[1](image))[1]
    work()
    ValidJpeg.decode, ImageFile.ImageFile.load_prepare = originals
    return len(calls)


def case_the_cache_keeps_what_fits_for_all_workers_and_no_random_step(folder):
    dataset = photos(folder)
    for bound, least, most in ((0.1, 0, 0), (0.002, 1, 11)):
        fast = faster(data.DataLoader(dataset, 2, num_workers=2), cache_gb=bound)
        assert levels_apart(epoch(fast, 1), epoch(fast, 2)) > 10
        assert least <= decodings_in(lambda fast=fast: [fast.dataset[n] for n in range(12)]) <= most
        assert max(held_against(dataset, fast.dataset)) < ROUNDED
        file = fast.dataset._faster_shortcuts.store._index
        assert 0 < os.fstat(file).st_blocks * 512 <= bound * 1e9


def case_kept_batches_are_never_written_over(folder):
    loader = data.DataLoader(data.ConcatDataset([photos(folder)] * 12), 8, num_workers=1)
    wanted, fast = epoch(loader), faster(loader)
    seed(0)
    kept = {number: batch for number, batch in enumerate(fast) if number % 3 == 0}
    assert levels_apart(wanted[::3], list(kept.values())) < ROUNDED


def case_a_tuned_recipe_gives_a_function_the_same_shortcuts(folder):
    work = Work((Function(tutorial()),), "labels", "", Decoding())
    stock, tuned = PROCESSING.stock(work), tuned_work(PROCESSING, work)
    stored = [(path.read_bytes(), 1) for path in Own(folder, None).paths]
    wanted, got = (epoch(each.from_bytes(*one) for one in stored) for each in (stock, tuned))
    assert 0 < levels_apart(wanted, got) < ROUNDED


def case_a_batch_keeps_its_subclass_of_tensor(folder):
    masks = [tv_tensors.Mask(torch.zeros(512, 512, dtype=torch.uint8))] * 24
    with tv_tensors.set_return_type("TVTensor"):
        batches = epoch(faster(data.DataLoader(masks, 8, num_workers=1)))
    assert [type(each) for each in batches] == [tv_tensors.Mask] * 3


def slowly_opened():
    """Makes opening a sample's file slow. Gives a list of the threads that open one."""
    openers, original = [], io.open

    def slow_open(file, *others, **keywords):
        if str(file).endswith((".jpg", ".npy", ".txt")):
            openers.append(threading.current_thread())
            time.sleep(0.005)
        return original(file, *others, **keywords)

    builtins.open = io.open = slow_open
    return openers


class Notes(data.Dataset):
    """Makes the paths of two files from a name and from the index."""

    def __init__(self, folder):
        self.folder, self.rows = folder / "notes", [{"name": f"n{7 * n}"} for n in range(12)]
        self.folder.mkdir(exist_ok=True)
        for number, row in enumerate(self.rows):
            np.save(self.folder / f"{number:04}.npy", [number])
            (self.folder / f"{row['name']}.txt").write_bytes(b"line\r\n%d" % number)

    def __len__(self):
        return 12

    def __getitem__(self, number):
        with open(f"{self.folder}/{self.rows[number]['name']}.txt") as file:
            text = [type(file).__name__, file.name, file.mode, file.read()]
        return text, np.load(self.folder / f"{number:04}.npy")


def case_slow_files_of_any_kind_are_read_side_by_side_and_each_once(folder):
    notes, openers = Notes(folder), slowly_opened()
    nested = data.Subset(data.ConcatDataset([photos(folder)] * 2), range(17, 5, -1))
    for dataset, files in ((photos(folder), 1), (nested, 1), (notes, 2)):
        wanted = epoch(loader := data.DataLoader(dataset, 6, shuffle=True))
        openers.clear()
        got, said = said_by(lambda loader=loader: epoch(faster(loader, pixels="exact")))
        assert (levels_apart(wanted, got), "reading files" in said) == (0, True)
        assert (len(openers), openers.count(threading.main_thread())) == (12 * files, 2 * files)


def case_a_file_that_changes_after_it_was_read_ahead_is_seen_as_it_is(folder):
    def append(path):
        with path.open("a") as file:
            file.write("more")

    def replace(path):
        path.with_suffix(".new").write_text("new")
        path.with_suffix(".new").replace(path)

    class Meddling(Notes):
        def __getitem__(self, number):
            time.sleep(0.01)
            if number % 4 in (1, 2, 3):
                change = (append, replace, Path.unlink)[number % 4 - 1]
                change(self.folder / f"{self.rows[number]['name']}.txt")
            return str(outcome(lambda: Notes.__getitem__(self, number)))

    slowly_opened()
    wanted = epoch(data.DataLoader(Meddling(folder), 12))
    descriptors, fast = (
        len(os.listdir("/proc/self/fd")),
        faster(data.DataLoader(Meddling(folder), 12)),
    )
    got, said = said_by(lambda: epoch(fast))
    assert (got, "reading files" in said) == (wanted, True)
    assert len(os.listdir("/proc/self/fd")) <= descriptors + 2  # of `faster` and `said_by`
