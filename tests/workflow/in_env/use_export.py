"""Uses exported loaders as a training job does, and prints what it saw. It has no clone.

Arguments: the exported file, a dataset that divides by two ranks or not, and a scratch folder.
"""

import importlib
import json
import multiprocessing
import os
import random
import re
import runpy
import shutil
import sys
import time
import traceback
from functools import partial
from pathlib import Path

import torch
from torch import distributed

IN_FULL = "--in-full" in sys.argv


def halved(image):
    return torch.full((2, 4, 4), image.width / 2)


def ids_of(loader, epoch):
    return [batch.ids.tolist() for batch in loader.epoch(epoch)]


def attempt(use):
    try:
        return use()
    except Exception as error:
        traceback.print_exc()
        return f"{type(error).__name__}: {error}"


def nested(loader):
    for _batch in loader.epoch(5):
        next(loader.epoch(0))


def without_a_url(build):
    return {"bare": attempt(build), "empty": attempt(lambda: build(""))}


def damaged(build, url):
    """A block in the middle of its largest file is zeroed."""
    copy = Path(shutil.copytree(url, "damaged"))
    files = (each for each in copy.rglob("*") if each.is_file() and each.name != "samples.jsonl")
    with max(files, key=lambda each: each.stat().st_size).open("r+b") as file:
        content = file.read()
        starts = [found.start() for found in re.finditer(b"\xff\xda", content)] or [
            len(content) // 2
        ]
        file.seek(starts[len(starts) // 2] + 100)
        file.write(bytes(256))
    try:
        return ids_of(build(copy, batch_size=6, workers=0), 0)
    except Exception:
        return traceback.format_exc()  # SPDL wraps the error


def workers_left():
    ends = time.monotonic() + 20
    while multiprocessing.active_children() and time.monotonic() < ends:
        time.sleep(0.05)
    return len(multiprocessing.active_children())


def spawned(build, url, method):
    multiprocessing.set_start_method(method, force=True)
    return sorted(n for batch in ids_of(build(url, batch_size=6, workers=1), 0) for n in batch)


def as_a_data_loader(build, url):
    def labels_of(batches):
        return [labels.tolist() for _images, labels in batches]

    loader, draws = build(url, batch_size=6, workers=0, drop_last=True), random.getstate()
    found = {"looped": [labels_of(loader), labels_of(loader)], "len": len(loader)}
    found["by number"] = [labels_of(each[1:] for each in loader.epoch(n)) for n in (0, 1)]
    loader.set_epoch(1)
    found |= {"picked": labels_of(loader), "left the draws": draws == random.getstate()}
    sized = lambda image: torch.zeros(image.width)  # noqa: E731
    own = {"transform": sized, "collate_fn": lambda pairs: [(len(a), b) for a, b in pairs]}
    return found | {"collated": attempt(lambda: next(iter(build(url, workers=0, **own))))}


def in_place(build, url):
    """Its source lies beside a converted dataset, and a tar dataset is read without description."""
    source = Path(url).with_name(url.rpartition("@")[2])
    if Path(url, "shards.json").exists():
        source = shutil.copytree(url, "shards", ignore=shutil.ignore_patterns("*.json*"))
    loader = build(source, workers=0)
    return sorted(label for _images, labels in loader for label in labels.tolist())


def alone(build, url, state):
    found = without_a_url(build) if IN_FULL else {}
    loader = build(url, batch_size=6, workers=2, seed=3)
    found |= {
        "epochs": [ids_of(loader, n) for n in ((0, 1) if IN_FULL else (1,))],
        "len": len(loader),
    }
    _ids, images, labels = next(batches := loader.epoch(2))
    next(batches)
    torch.save(loader.state_dict(), state)
    found["rest"] = [batch.ids.tolist() for batch in batches]
    del batches
    found |= {"classes": loader.classes, "form": f"{images.dtype} {images.shape} {labels.dtype}"}
    if IN_FULL:
        found["nested"] = attempt(partial(nested, loader))
    del loader
    found["workers left"] = workers_left()
    floats = lambda: next(iter(build(url, transform=halved, workers=0).epoch(0))).samples  # noqa: E731
    found["in place"] = attempt(partial(in_place, build, url))
    if IN_FULL or "--own-draws" in sys.argv:
        found["loop"] = as_a_data_loader(build, url)
    found["own transform"] = attempt(lambda: floats()[0, 0, 0, 0].item())
    return found


def restarted(build, url, state):
    loader, found = build(url, batch_size=6, workers=2, seed=3), {}
    if state.exists():
        loader.load_state_dict(torch.load(state, weights_only=True))
        found["other epoch"] = attempt(lambda: ids_of(loader, 0))
        found["rest"] = ids_of(loader, loader.state_dict()["epoch"])
        ended = loader.state_dict()
        loader.load_state_dict(ended)
        found["after the end"] = ids_of(loader, 2)
    return found | {"epoch": ids_of(loader, 1)}


def train(build, url):
    """A plain loop, in which a rank with one batch more would hang."""
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(3, 1))
    loader, seen = build(url, batch_size=5, workers=int(IN_FULL)), []
    for ids, images, labels in loader.epoch(4):
        model(images.float().mean((2, 3))).sum().backward()
        seen.append(list(zip(ids.tolist(), labels.tolist(), strict=True)))
        if len(seen) == 3:
            state = loader.state_dict()
    found = {"len": len(loader), "batches": seen}
    if "--resume-ranks" in sys.argv:
        (loader := build(url, batch_size=5, workers=int(IN_FULL))).load_state_dict(state)
        found["rest"] = ids_of(loader, 4)
        found["other size"] = attempt(lambda: build(url, batch_size=4).load_state_dict(state))
    return found


def validate(build, url):
    loader = build(url, train=False, batch_size=4, workers=0)
    epochs = [[(b.ids.tolist(), b.samples.sum().item()) for b in loader.epoch(n)] for n in (0, 1)]
    return {"len": len(loader), "epochs": epochs}


def padded(build, url):
    loader = build(url, train=False, pad=True, batch_size=5, workers=0)
    return {"len": len(loader), "real": [is_real.tolist() for _images, _labels, is_real in loader]}


def tensor_parallel(build, url):
    """Each rank is a data-parallel group by itself."""
    group = [distributed.new_group([rank]) for rank in (0, 1)][distributed.get_rank()]
    torch.manual_seed(distributed.get_rank())
    loader = build(url, batch_size=21, workers=int(IN_FULL), group=group)
    return [(batch.ids.tolist(), batch.samples.sum().item()) for batch in loader.epoch(1)]


def in_a_rank(build, url, rank, store):
    early = build(url, workers=0) if IN_FULL else None
    for name in ("RANK", "LOCAL_RANK"):
        os.environ[name] = str(rank)
    os.environ.update(WORLD_SIZE="2", LOCAL_WORLD_SIZE="2", GLOO_SOCKET_IFNAME="lo")
    distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    uses = train, validate, tensor_parallel, *[padded] * IN_FULL
    found = {use.__name__: attempt(partial(use, build, url)) for use in uses}
    return found | {"early": early and attempt(lambda: list(early))}


def forked(result, use, *arguments):
    if pid := os.fork():
        return pid
    try:
        before = dict(os.environ)
        found = attempt(lambda: use(*arguments))
        changed = sorted({name for name, _value in before.items() ^ os.environ.items()})
        result.write_text(json.dumps({"found": found, "changed": changed}))
    finally:
        for worker in multiprocessing.active_children():
            worker.kill()
        os._exit(0)


def main(file, url, folder):
    exported = runpy.run_path(file)
    build, measured = exported["build"], exported["MEASURED"]
    if measured.telemetry:
        (folder / "refusal").write_text(attempt(build))
        assert measured.adapter not in sys.modules
        build = partial(build, allow_telemetry=True)
    for name in (measured.adapter, "torchvision"):  # once, before the forks
        importlib.import_module(name)
    assert Path(sys.modules["loaderbench"].__file__).parents[1].name == "loader_modules"
    for use in (alone, restarted):
        os.waitpid(forked(folder / use.__name__, use, build, url, folder / "state"), 0)
    os.waitpid(forked(folder / "damage", damaged, build, url), 0)
    for method in {"spawn", "forkserver"} & set(sys.argv):
        os.waitpid(forked(folder / method, spawned, build, url, method), 0)
    ranks = [
        forked(folder / f"rank{n}", in_a_rank, build, url, n, folder / "store") for n in (0, 1)
    ]
    for pid in ranks:
        os.waitpid(pid, 0)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], Path(sys.argv[3]))
