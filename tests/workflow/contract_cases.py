"""Runs every case of one loader, and pickles what test_contract.py looks at.

It is a program of its own, so that it can run where all that the library leaves behind shows.
"""

import pickle
import sys
import time
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

from expected import expected
from forked import bench
from images import write_files
from loaderbench.harness.trial.judge import read_notes
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.records import Ending, Status
from loaderbench.workflow.plan.catalogue import Catalogue
from loaderbench_runtime.processing import TransformSpec
from runs import THOROUGH, has_its_suites

OWN_WORK = Path(__file__).with_name("in_env") / "own_work.py"
SLOW = ConsumerSpec(name="slow", kind="emulated", step_s=0.1, batch_size=10)
RESNET = ConsumerSpec(name="resnet18", kind="training", model="resnet18")
CROPS = {"dataset": "tints", "transform": "train", "workers": 2, "batch_size": 4}
CUT_OFF = {"dataset": "random", "workers": 2, "batch_size": 4, "cut_off": 3}
CASES = {
    "fewer-samples-than-a-batch": {"dataset": "random", "batch_size": 64},
    "one-worker": {"dataset": "random", "transform": "augment", "workers": 1, "batch_size": 4},
    "fewer-shards-than-workers": {"dataset": "single", "transform": "eval", "workers": 2},
    "crops": CROPS,
    "same-seed": CUT_OFF,
    "cut-off": CUT_OFF,
    "filtered-boxes": {
        "dataset": "even-boxes",
        "batch_size": 2,
        "classes": ["brush"],
    },
    "moved-and-padded-boxes": {
        "dataset": "boxes",
        "own_transform": TransformSpec("detect", {"short_side": 120, "long_side": 160}),
        "batch_size": 4,
    },
    "own-function": {
        "dataset": "boxes",
        "own_transform": TransformSpec(function=f"{OWN_WORK}:with_boxes"),
        "workers": 1,
        "epochs": 1,
    },
    "captions-of-mixed-sizes": {
        "dataset": "captions",
        "transform": "augment",
        "workers": 1,
        "batch_size": 4,
    },
    "odd-files": {"dataset": "odd", "transform": "train"},
    "two-ranks": {
        "dataset": "tints",
        "workers": 1,
        "batch_size": 6,
        "ranks": 2,
        "consumer": SLOW,
        "classes": ["red", "blue"],
    },
}
ON_THE_CPU = """
import torch
from loaderbench.loaders import on_gpu
from loaderbench.loaders.{} import GpuLoader

on_gpu.required_gpu = lambda spec: torch.device("cpu")
"""
LEARNING = {"dataset": "tints", "batch_size": 12, "epochs": 3, "consumer": RESNET}
# What CI asks of the default loaders. The other cases mostly test the pipelines that loaders share.
ALWAYS = {
    "stock": ["crops", "fewer-samples-than-a-batch"],
    "tuned": ["two-ranks", "fewer-samples-than-a-batch", "filtered-boxes", "odd-files"],
}
WITH_OWN_OPERATORS = {
    "stock": ["odd-files"],
    "tuned": ["moved-and-padded-boxes", "own-function", "captions-of-mixed-sizes"],
}


def in_full(loader):
    return THOROUGH or expected(loader).reference


def cases_of(loader, recipe):
    if in_full(loader):
        return list(CASES)
    if not has_its_suites(loader):
        return ["crops"] * (recipe == "tuned")
    return ALWAYS[recipe] + WITH_OWN_OPERATORS[recipe] * expected(loader).own_operators


def audited_transforms(loader, recipe):
    """Libraries that leave the steps to us all share the pipelines of the reference."""
    if in_full(loader):
        return ["train", "augment", "eval"]
    is_audited = has_its_suites(loader) and (recipe == "tuned" or expected(loader).own_operators)
    return ["train"] * is_audited


def run_case(runs, task, is_judged):
    record = runs.trial(task) if is_judged else runs.run(task)[0]
    return SimpleNamespace(
        record=record, ranks=read_notes(task) if record.status == Status.OK else []
    )


def killed_in_its_second_epoch(runs, entry):
    seen = []

    def observer(so_far):
        seen.extend([time.monotonic()] * (len(so_far.marks) > 1))
        return Ending(Status.TIMEOUT, "killed") if seen and seen[-1] - seen[0] > 0.3 else None

    return runs.run(runs.task(entry, "tints", workers=2, epochs=1000), observer=observer)[0].reason


def gpu_recipe_on_the_cpu(runs, entry, plugin):
    """A GPU recipe without operators of its own shares all but its reading with the reference."""
    if expected(entry.name).own_operators:
        return {}
    write_files(plugin, {"loaders/on_cpu.py": ON_THE_CPU.format(entry.name)})
    planted, audits = replace(entry, name="on_cpu", plugin=str(plugin)), []
    cases = {"crops": CROPS if in_full(entry.name) else CROPS | {"workers": 0, "epochs": 1}}
    if expected(entry.name).reference:
        cases |= {name: CASES[name] for name in ("one-worker", "fewer-shards-than-workers")}
        cases |= {"odd": CASES["odd-files"], "boxes": CROPS | {"dataset": "boxes"}}
        audits = audited_transforms(entry.name, "gpu")
    found = {n: runs.trial(runs.task(planted, recipe="gpu", **each)) for n, each in cases.items()}
    return found | {transform: runs.audit(planted, "gpu", transform) for transform in audits}


def main(loader, results, folder):
    catalogue, found = Catalogue(), {}
    entry = catalogue.loaders[loader]
    jpeg_only = catalogue.formats[entry.facts.format].facts.jpeg_only
    with bench(results, entry.facts.env, folder / "it's {a} #1 @b") as runs:
        for recipe in ("stock", "tuned"):
            for case in cases_of(loader, recipe):
                settings = CASES[case]
                if case == "odd-files" and (jpeg_only or expected(loader).own_operators):
                    settings = settings | {"dataset": "odd-reencoded"}
                task = runs.task(entry, recipe=recipe, **settings)
                found[recipe, case] = run_case(runs, task, is_judged=case != "same-seed")
            for transform in audited_transforms(loader, recipe):
                found[recipe, transform] = runs.audit(entry, recipe, transform)
        if in_full(loader):
            found["learning"] = runs.trial(runs.task(entry, **LEARNING))
        if "gpu" in entry.facts.recipes and has_its_suites(loader):
            found["gpu"] = runs.run(runs.task(entry, recipe="gpu", **CROPS))[0]
            found["gpu on the cpu"] = gpu_recipe_on_the_cpu(runs, entry, folder / "plugin")
        if has_its_suites(loader):
            found["killed"] = killed_in_its_second_epoch(runs, entry)
            found["raw"] = runs.write(entry.facts.format, "random", "raw", raw_samples=3)
            found["encoded"] = runs.write(entry.facts.format, "random")
    (folder / "found.pickle").write_bytes(pickle.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1], *map(Path, sys.argv[2:]))
