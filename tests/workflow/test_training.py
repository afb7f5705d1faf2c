"""Every declared loader into real and emulated consumers, with ranks, filters and cut-offs."""

import math
from statistics import median

import pytest
from PIL import Image

from images import class_files, encoded, photo, write_files
from layouts import coco_files
from loaderbench.plan.catalogue import Catalogue
from runs import PLUGIN, THOROUGH, Study

LOADERS = sorted(Catalogue().loaders)
# Tuned recipes shard as the stock ones do, but for the two ways of reading ahead.
WITH_RANKS = {"stock": LOADERS, "tuned": LOADERS if THOROUGH else ["webdataset", "deeplake3"]}
TINTS = {"red": (255, 0, 0), "green": (0, 255, 0), "blue": (0, 0, 255)}
EXPERIMENTS = {
    "learning": {"loaders": LOADERS, "consumer": "resnet18", "epochs": 3, "batch_size": [12]},
    **{
        f"ranks-{recipe}": {"loaders": loaders, "recipes": [recipe], "consumer": "slow"}
        | {"ranks": [2], "classes": ["red", "blue"]}
        for recipe, loaders in WITH_RANKS.items()
    },
    "cut-off": {"datasets": ["boxes"], "transform": "eval", "batch_size": [1]}
    | {"max_batches": 2, "classes": ["brush"], "consumer": "emulated-h100"},
    "uneven": {"loaders": ["pytorch", "webdataset", "deeplake3"], "datasets": ["three"]}
    | {"ranks": [2], "consumer": "resnet18", "batch_size": [1]},
    "detection": {"datasets": ["boxes"], "consumer": "fasterrcnn", "batch_size": [2]}
    | {"transform": "augment", "max_batches": 1},
    "captions": {"datasets": ["captions"], "consumer": "clip", "transform": "train"},
    "mismatch": {"consumer": "clip"},
    "unshuffled": {"loaders": ["unshuffled"], "ranks": [1, 2]},
    "crash": {"loaders": ["segfaults"], "ranks": [2]},
}


def tinted(count):
    """Pictures whose colour gives their class away."""
    return {
        f"{name}/{n}.jpg": encoded(
            Image.blend(photo(n, (32, 32)), Image.new("RGB", (32, 32), tint), 0.6)
        )
        for n in range(count)
        for name, tint in TINTS.items()
    }


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    base = tmp_path_factory.mktemp("training")
    coco = write_files(base / "coco", coco_files(list(class_files(9, mixed_sizes=True).values())))
    config = {
        "plugins": [str(PLUGIN)],
        "datasets": {
            "tints": {"source": str(write_files(base / "tints", tinted(16)))},
            "three": {"source": str(write_files(base / "three", tinted(1)))},
            "boxes": {"source": str(coco)},
            "captions": {"source": str(coco), "layout": "coco-captions"},
        },
        "consumers": {
            "slow": {"step_s": 0.1, "batch_size": 10, "price_per_hour": 2},
            "fasterrcnn": {"image_size": 64},
        },
        "defaults": {
            "datasets": ["tints"],
            "loaders": ["pytorch"],
            "transform": "decode",
            "batch_size": [6],
            "workers": [1],
            "repetitions": 1,
            "references": False,
        },
        "experiments": EXPERIMENTS,
    }
    study = Study(base / "it's a {folder} #1", config)
    study.run()
    return study


def verdict(row):
    return row["status"], row["reason"]


@pytest.mark.parametrize("loader", LOADERS)
def test_the_loss_falls_through_every_loader(trained, loader):
    row = trained.row(experiment="learning", loader=loader)
    assert verdict(row) == ("ok", "")
    epochs = trained.record(experiment="learning", loader=loader)["epochs"]
    first, *_others = epochs[0]["ranks"][0]["steps"]["losses"]
    later = [loss for epoch in epochs[1:] for loss in epoch["ranks"][0]["steps"]["losses"]]
    # The median, since a small batch of nearly one class makes batch norm spike.
    assert median(later) < math.log(3) / 2 < first  # far better than a guess


@pytest.mark.parametrize(
    ("recipe", "loader"), [(recipe, name) for recipe, names in WITH_RANKS.items() for name in names]
)
def test_two_ranks_share_the_filtered_samples_and_feed_an_emulated_gpu(trained, loader, recipe):
    row = trained.row(experiment=f"ranks-{recipe}", loader=loader)
    assert (*verdict(row), row["samples"], row["emulated_consumer"]) == ("ok", "", "32", "True")
    ranks = trained.record(experiment=f"ranks-{recipe}", loader=loader)["epochs"][1]["ranks"]
    assert [sum(rank["batch_sizes"]) > 0 for rank in ranks] == [True, True]
    assert float(row["consumer_alone_per_s"]) == pytest.approx(200)
    busy_s = 32 / 2 * 0.01
    assert float(row["accelerator_utilisation"]) == pytest.approx(
        busy_s / float(row["epoch_s"]), rel=1e-3
    )
    assert float(row["idle_cost"]) == pytest.approx(2 * float(row["idle_gpu_hours"]), rel=1e-4)


def test_a_filter_on_boxes_with_a_cut_off(trained):
    row = trained.row(experiment="cut-off")
    assert (*verdict(row), row["samples"]) == ("ok", "", "2")


@pytest.mark.parametrize(
    ("loader", "padded", "gap"), [("pytorch", "1", "0"), ("webdataset", "0", "1")]
)
def test_padding_and_unequal_counts_are_reported_and_hang_nothing(trained, loader, padded, gap):
    row = trained.row(experiment="uneven", loader=loader)
    assert (*verdict(row), row["samples"]) == ("ok", "", "3")
    assert (row["padded_samples"], row["batch_count_gap"]) == (padded, gap)
    assert "unequal numbers of batches" in trained.output


@pytest.mark.parametrize("experiment", ["detection", "captions"])
def test_boxes_and_captions_train_their_models(trained, experiment):
    row = trained.row(experiment=experiment)
    assert verdict(row) == ("ok", "")
    assert 0 < float(row["last_loss"]) != float(row["first_loss"])


@pytest.mark.parametrize(
    ("wanted", "status", "cause"),
    [
        ({"experiment": "mismatch"}, "unsupported", "clip trains on captions"),
        ({"experiment": "uneven", "loader": "deeplake3"}, "unsupported", "drops the same 1 of 3"),
        ({"experiment": "unshuffled", "ranks": 2}, "invalid", "48 ids repeated"),
        ({"experiment": "crash"}, "failed", "killed by SIGSEGV"),
    ],
)
def test_what_cannot_train_says_why(trained, wanted, status, cause):
    row = trained.row(**wanted)
    assert row["status"] == status
    assert cause in row["reason"]


def test_a_loader_that_does_not_shuffle_is_flagged(trained):
    row = trained.row(experiment="unshuffled", ranks=1)
    assert (row["weak_shuffle"], row["order_dependence"], row["epoch_change"]) == ("True", "1", "0")
    assert trained.row(experiment="learning", loader="pytorch")["weak_shuffle"] == "False"
    assert "weak shuffle" in trained.report()


def test_emulation_and_projection_say_so_and_nothing_is_left(trained):
    assert "into slow (emulated)" in trained.output
    assert "Projected to an epoch of 1,281,167 samples" in trained.report()
    assert trained.processes() == []
    assert not list(trained.results.glob("trials/**/*.shared"))


def test_an_unknown_class_is_named_in_the_last_words(trained):
    experiment = {"classes": ["gren"]}
    other = Study(
        trained.folder.parent / "other", trained.config | {"experiments": {"a": experiment}}
    )
    assert "Did you mean 'green'?" in other.run(succeeds=False).partition("stopped early")[2]
