"""Every declared loader through the transforms and edge cases that the end-to-end run leaves."""

import pytest

from images import class_files, write_files
from layouts import coco_files
from loaderbench.plan.catalogue import Catalogue
from runs import Study

LOADERS = sorted(Catalogue().loaders)
CASES = {
    "fewer-samples-than-a-batch": {"transform": "decode", "workers": [0], "batch_size": [64]},
    "one-worker": {"transform": "augment", "workers": [1], "batch_size": [4]},
    "boxes": {"datasets": ["boxes"], "batch_size": [4]},
    "captions": {"datasets": ["captions"], "transform": "augment", "batch_size": [4]},
    "fewer-shards-than-workers": {"datasets": ["single"], "transform": "eval", "workers": [2]},
    "tuned": {"recipes": ["tuned"], "workers": [0], "batch_size": [4], "datasets": ["boxes"]},
    "tuned-remote": {
        "recipes": ["tuned"],
        "transform": "eval",
        "batch_size": [4],
        "storages": ["minio"],
    },
    "tuned-cut-off": {
        "recipes": ["tuned"],
        "transform": "augment",
        "batch_size": [4],
        "max_batches": 3,
    },
}


@pytest.fixture(scope="module")
def contract(tmp_path_factory):
    base = tmp_path_factory.mktemp("contract")
    coco = write_files(base / "coco", coco_files(list(class_files(7, mixed_sizes=True).values())))
    config = {
        "datasets": {
            "random": {"samples": 23},
            "boxes": {"source": str(coco)},
            "captions": {"source": str(coco), "layout": "coco-captions"},
            "single": {"source": str(write_files(base / "single", class_files(1)))},
        },
        "defaults": {
            "datasets": ["random"],
            "loaders": LOADERS,
            "repetitions": 1,
            "references": False,
        },
        "experiments": CASES,
    }
    study = Study(base / "work", config)
    study.run()
    return study


@pytest.mark.parametrize("case", CASES)
@pytest.mark.parametrize("loader", LOADERS)
def test_the_loader_delivers(contract, loader, case):
    row = contract.row(experiment=case, loader=loader)
    if (loader, case) == ("ffcv", "captions"):  # for the images' mixed sizes
        assert (row["status"], "one size" in row["reason"]) == ("unsupported", True)
    elif (loader, case) == ("ffcv", "tuned-remote"):
        assert (row["status"], "S3" in row["reason"]) == ("unsupported", True)
    else:
        assert (row["status"], row["reason"]) == ("ok", "")


@pytest.mark.parametrize("case", ["fewer-samples-than-a-batch", "one-worker", "tuned-cut-off"])
@pytest.mark.parametrize("loader", LOADERS)
def test_each_epoch_has_a_new_order(contract, loader, case):
    first, second = contract.record(experiment=case, loader=loader)["epochs"]
    assert first["order_digest"] != second["order_digest"]


def test_synthetic_data_says_so(contract):
    assert contract.row(experiment="one-worker", loader="pytorch")["synthetic"] == "True"
    assert "random (synthetic)" in contract.report()
    assert "random (synthetic)" in contract.output
