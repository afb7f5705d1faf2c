"""Real and emulated consumers, with ranks and filters. test_contract.py has each loader."""

import pytest

from browser import assert_every_control_works
from forked import bench
from images import class_files, tinted, write_files
from layouts import coco_files
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.workflow.plan.catalogue import Catalogue
from runs import Study

EXPERIMENTS = {
    "ranks": {"consumer": "slow", "ranks": [2], "classes": ["red", "blue"]},
    "uneven": {"loaders": ["pytorch", "webdataset", "deeplake3"], "datasets": ["three"]}
    | {"ranks": [2], "consumer": "resnet18", "batch_size": [1]},
    "captions": {"datasets": ["captions"], "consumer": "clip", "transform": "train"},
    "mismatch": {"datasets": ["boxes"], "consumer": "clip", "transform": "eval"},
    "unshuffled": {"loaders": ["unshuffled"]},
}


def study_part(base):
    coco = write_files(base / "coco", coco_files(list(class_files(9, mixed_sizes=True).values())))
    return {
        "datasets": {
            "tints": {"source": str(write_files(base / "tints", tinted(16)))},
            "three": {"source": str(write_files(base / "three", tinted(1)))},
            "boxes": {"source": str(coco)},
            "captions": {"source": str(coco), "layout": "coco-captions"},
        },
        "consumers": {
            "slow": {"step_s": 0.1, "batch_size": 10, "price_per_hour": 2},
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


def verdict(row):
    return row["status"], row["reason"]


def test_two_ranks_feed_an_emulated_gpu(study):
    row = study.row(experiment="ranks")
    assert (*verdict(row), row["samples"], row["emulated_consumer"]) == ("ok", "", "32", "True")
    assert float(row["consumer_alone_per_s"]) == pytest.approx(200)
    busy_s = 32 / 2 * 0.01
    assert float(row["accelerator_utilisation"]) == pytest.approx(
        busy_s / float(row["epoch_s"]), rel=1e-3
    )
    assert float(row["idle_cost"]) == pytest.approx(2 * float(row["idle_gpu_hours"]), rel=1e-4)


def test_boxes_train_their_model_under_a_filter_and_a_cut_off(study):
    detector = ConsumerSpec(name="d", kind="training", model="fasterrcnn", image_size=64)
    settings = {"transform": "augment", "batch_size": 1, "cut_off": 2, "classes": ["brush"]}
    with bench(study.results, "pytorch", study.base / "forked") as runs:
        record = runs.trial(
            runs.task(Catalogue().loaders["pytorch"], "boxes", consumer=detector, **settings)
        )
    assert (record.status, record.reason, record.epochs[1].samples) == ("ok", "", 2)
    assert len({loss for e in record.epochs for loss in e.ranks[0].steps.losses if loss > 0}) == 4


@pytest.mark.parametrize(
    ("loader", "padded", "gap"), [("pytorch", "1", "0"), ("webdataset", "0", "1")]
)
def test_padding_and_unequal_counts_are_reported_and_hang_nothing(study, loader, padded, gap):
    row = study.row(experiment="uneven", loader=loader)
    assert (*verdict(row), row["samples"]) == ("ok", "", "3")
    assert (row["padded_samples"], row["batch_count_gap"]) == (padded, gap)
    assert "unequal numbers of batches" in study.report()


def test_captions_train_their_model(study):
    row = study.row(experiment="captions")
    assert verdict(row) == ("ok", "")
    assert 0 < float(row["last_loss"]) != float(row["first_loss"])


@pytest.mark.parametrize(
    ("wanted", "status", "cause"),
    [
        ({"experiment": "mismatch"}, "unsupported", "clip trains on captions"),
        ({"experiment": "uneven", "loader": "deeplake3"}, "unsupported", "drops the same 1 of 3"),
    ],
)
def test_what_cannot_train_says_why(study, wanted, status, cause):
    row = study.row(**wanted)
    assert row["status"] == status
    assert cause in row["reason"]


def test_a_loader_that_does_not_shuffle_is_flagged(study):
    row = study.row(experiment="unshuffled", ranks=1)
    assert (row["weak_shuffle"], row["order_dependence"], row["epoch_change"]) == ("True", "1", "0")
    assert study.row(experiment="ranks")["weak_shuffle"] == "False"
    assert "weak shuffle" in study.report()


def test_emulation_and_projection_say_so_and_nothing_is_left(study):
    assert "feeding slow (emulated)" in (study.results / "ranking.txt").read_text()
    assert "Projected to an epoch of 32 samples" in study.report()
    assert study.processes() == []
    assert not list(study.results.glob("trials/**/*.shared"))


def test_an_unknown_class_is_named_in_the_last_words(study):
    config = {
        "datasets": {"tints": study.config["datasets"]["tints"]},
        "experiments": {"a": {"datasets": "tints", "loaders": "pytorch", "classes": ["gren"]}},
    }
    config["experiments"]["a"] |= {"transform": "decode", "references": False}
    other = Study(study.base / "other", config)
    assert "Did you mean 'green'?" in other.run(succeeds=False).partition("stopped early")[2]


def test_every_control_of_the_report_works(study):
    assert_every_control_works(study.results / "report.html")
