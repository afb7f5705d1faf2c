"""One suite for every declared loader and recipe, in its env and under the harness's checks."""

import math
import os
import pickle
import re
import subprocess
import sys
from functools import cache
from pathlib import Path
from statistics import median

import pytest
from contract_cases import audited_transforms, cases_of, in_full

from expected import expected
from forked import MARKERS
from images import class_files, odd_files, tinted, write_files
from layouts import coco_files
from loaderbench.harness.process.gpus import gpu_names
from loaderbench.workflow.plan.catalogue import Catalogue
from runs import OUR_PACKAGES, ROOT, SHARED_DATA, THOROUGH, Study, has_its_suites

LOADERS = Catalogue().loaders
RECIPES = ("stock", "tuned")
# The 32 bytes that a kill within sem_open leaves. Their name could be any other program's.
HALF_MADE_SEMAPHORE = re.compile(r"/dev/shm/sem\.[A-Za-z0-9]{6}$")
# Each folder gets an overlay, whose upper half then holds whatever was left in it.
IN_OVERLAYS = """
mount -t tmpfs none /dev/shm && mount -t tmpfs none /mnt && mkdir /mnt/tmp /mnt/work /mnt/home /mnt/ours &&
mount --bind "$0" /mnt/ours && mount -t overlay none -o lowerdir=/tmp,upperdir=/mnt/tmp,workdir=/mnt/work /tmp &&
mount --bind /mnt/ours "$0" && HOME=/mnt/home "$@" && cd /mnt && find /dev/shm home tmp -mindepth 1 -printf '/%p\\n'
"""  # noqa: E501


@pytest.fixture(scope="session")
def results(tmp_path_factory):
    base = tmp_path_factory.mktemp("contract")
    coco = write_files(base / "coco", coco_files(list(class_files(9, mixed_sizes=True).values())))
    files = {
        "even-boxes": coco_files(list(class_files(9).values())),
        "single": class_files(1),
        "tints": tinted(16),
        "odd": odd_files(),
    }
    sources = {
        name: {"source": str(write_files(base / name, each))} for name, each in files.items()
    }
    sources |= {
        "random": {"samples": 23},
        "boxes": {"source": str(coco)},
        "captions": {"source": str(coco), "layout": "coco-captions"},
    }
    if SHARED_DATA.is_dir():
        sources["odd"] = {"source": str(SHARED_DATA / "odd")}
    sources["odd"]["keep_bytes"] = False  # which gives it in both forms
    study = Study(
        base / "work", {"datasets": sources, "experiments": {"all": {"datasets": list(sources)}}}
    )
    study.run(
        *(
            f"results/datasets/{name}/manifest.json"
            for name in [*sources, "odd-reencoded", MARKERS]
        ),
        *(f"results/envs/{each.facts.env}.json" for each in LOADERS.values()),
    )
    return study.results


def for_loaders(loaders=LOADERS):
    return pytest.mark.parametrize("found", list(filter(has_its_suites, loaders)), indirect=True)


def for_cases(*wanted):
    """Parametrizes by loader, recipe and case: those that run, or the wanted ones among them."""
    runs = [
        (n, recipe, case) for n in LOADERS for recipe in RECIPES for case in cases_of(n, recipe)
    ]
    chosen = [each for each in runs if not wanted or each[2] in wanted]
    return pytest.mark.parametrize(("found", "recipe", "case"), chosen, indirect=["found"])


@pytest.fixture
def found(request, results):
    return run_cases(request.param, results)


@cache
def run_cases(loader, results):
    (folder := results.parents[1] / f"run of {loader}").mkdir()
    overlays = ["unshare", "--mount", "--map-root-user", "sh", "-c", IN_OVERLAYS, folder]
    sees_leftovers = subprocess.run([*overlays, "true"], capture_output=True).returncode == 0
    command = [sys.executable, Path(__file__).with_name("contract_cases.py"), loader]
    left = subprocess.check_output(
        [*overlays * sees_leftovers, *command, results, folder],
        env={
            "PATH": os.environ["PATH"],
            "LOADERBENCH_THOROUGH": "1" * THOROUGH,
            "PYTHONPATH": f"{OUR_PACKAGES}:{ROOT}/tests",
        },
        text=True,
    )
    cases = pickle.loads((folder / "found.pickle").read_bytes())
    return cases | {
        "loader": LOADERS[loader],
        "left": left.splitlines() if sees_leftovers else None,
    }


def verdict(record):
    return record.status, record.reason


@for_cases()
def test_it_delivers(found, recipe, case):
    run = found[recipe, case]
    if refusal := expected(found["loader"].name).refusals.get(case):
        assert (run.record.status, refusal in run.record.reason) == ("unsupported", True)
        return
    assert verdict(run.record) == ("ok", ""), run.record.log.read_text()[-3000:]
    if case == "own-function":
        assert {dtype for dtype, _shape in run.ranks[0].epochs[0].layouts} == {"torch.float32"}
    else:
        remark = expected(found["loader"].name).remarks.get(f"{recipe}/{case}")
        assert [remark in each for each in run.ranks[0].remarks] == ([True] if remark else [])
        assert run.record.checks.pixels.compared > 0 or case == "same-seed"


def orders(run):
    return [epoch.ids for epoch in run.ranks[0].epochs]


@for_cases("fewer-samples-than-a-batch", "one-worker", "cut-off", "crops")
def test_each_epoch_has_a_new_order(found, recipe, case):
    first, second = orders(found[recipe, case])
    assert first != second


@for_cases("same-seed")
def test_a_seed_gives_its_order_again_unless_the_library_cannot(found, recipe, case):
    if reason := found["loader"].facts.unrepeatable:
        pytest.skip(reason)
    assert orders(found[recipe, "cut-off"]) == orders(found[recipe, case])


@for_cases("two-ranks")
def test_two_ranks_share_the_filtered_samples_and_feed_an_emulated_gpu(found, recipe, case):
    record = found[recipe, case].record
    assert [epoch.samples for epoch in record.epochs] == [32, 32]
    assert [sum(rank.batch_sizes) > 0 for rank in record.epochs[1].ranks] == [True, True]
    assert record.consumer_alone_per_s == pytest.approx(200)


@for_loaders([name for name in LOADERS if in_full(name)])
def test_the_loss_falls(found):
    record = found["learning"]
    assert verdict(record) == ("ok", "")
    (first, *_others), *later = (epoch.ranks[0].steps.losses for epoch in record.epochs)
    # The median, since a small batch of nearly one class makes batch norm spike.
    assert median(loss for each in later for loss in each) < math.log(3) / 2 < first


@for_loaders()
@pytest.mark.parametrize(("mode", "samples"), [("encoded", 23), ("raw", 3)])
def test_its_format_is_written_measured_and_read_back(found, mode, samples):
    record = found[mode]
    assert (*verdict(record), record.samples) == ("ok", "", samples)
    assert 0 < record.flush_s < record.write_s
    assert record.peak_rss_bytes >= record.idle_rss_bytes > 10e6
    assert record.files >= 1


@for_loaders()
def test_it_passes_the_audit(found):
    for recipe in RECIPES:
        for transform in audited_transforms(found["loader"].name, recipe):
            assert (recipe, *verdict(found[recipe, transform])) == (recipe, "ok", "")


@for_loaders([name for name, loader in LOADERS.items() if "gpu" in loader.facts.recipes])
def test_its_gpu_recipe_needs_a_gpu_and_is_right_on_the_cpu_too(found):
    without = "unsupported", "it decodes on an NVIDIA GPU, and this Python's torch sees none"
    assert verdict(found["gpu"]) == (("ok", "") if gpu_names() else without)
    for case, record in found["gpu on the cpu"].items():
        assert (case, *verdict(record)) == (case, "ok", "")


@for_loaders()
def test_it_leaves_nothing_in_shared_memory_tmp_or_home_even_when_killed(found):
    assert found["killed"] == "killed"
    if found["left"] is None:
        pytest.skip("needs the privilege to make a mount namespace with an overlay")
    left = [Path(each) for each in found["left"] if not HALF_MADE_SEMAPHORE.search(each)]
    # Python leaves its bytecode in a checkout, which may lie under /tmp.
    assert [
        each for each in left if not each.is_relative_to(ROOT) and each not in ROOT.parents
    ] == []
