"""Other people's real files, and every layout built from them, through to a report."""

import json
import re

import pytest

import layouts
from loaderbench.workflow.plan.catalogue import Catalogue
from runs import SHARED_DATA, THOROUGH

pytestmark = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="needs ../shared/data")

# Past the dataset stage a layout leaves no trace, so by default one loader reads one of each kind.
# test_contract.py takes the odd files through every loader.
LOADERS = sorted(Catalogue().loaders) if THOROUGH else ["pytorch"]
FOLDERS = {"odd": 14, "coco": 50, "ffhq256": 6, "cifar10-jpeg": 400, "imagenet": 250}
REFUSED = {("coco", "dali"), ("coco", "ffcv")}  # whose crops cannot take the boxes along
REFUSALS = re.compile("on re-encoded copies|needs them re-encoded|boxes could not follow")


def built_layouts():
    def real(pattern):
        return [(path.read_bytes(), path) for path in sorted(SHARED_DATA.glob(pattern))]

    labelled = [(jpeg, path.parent.name) for jpeg, path in real("imagenet/*/*")[:12]]
    captioned = [(jpeg, f"photo {path.stem}") for jpeg, path in real("coco/val2017/*")[:12]]
    small = [(jpeg, n // 40) for n, (jpeg, _path) in enumerate(real("cifar10-jpeg/*/*"))][::35]
    return (
        layouts.labelled_layouts(labelled)
        | layouts.captioned_layouts(captioned)
        | layouts.cifar_layouts(small)
    )


def study_part(base):
    if not SHARED_DATA.is_dir():
        return {"experiments": {}}
    built = {name: layouts.lay_out(base / name, each) for name, each in built_layouts().items()}
    sources = built | {name: SHARED_DATA / name for name in FOLDERS}
    one_of_each = ["tar-of-tars", "img2dataset-parquet", "cifar-binary"]
    by_all = [*FOLDERS, *one_of_each] if THOROUGH else ["odd"]
    by_one = [name for name in (sources if THOROUGH else one_of_each) if name not in by_all]
    return {
        "datasets": {name: {"source": str(path)} for name, path in sources.items()},
        "defaults": {"repetitions": 1, "references": False},
        "experiments": {
            "real-by-all": {"datasets": by_all, "loaders": LOADERS},
            "real-by-one": {"datasets": by_one, "loaders": ["pytorch"]},
        },
    }


def test_every_loader_delivers_every_sample(study):
    config = study.config["experiments"]
    wanted = {
        (name, loader): FOLDERS.get(name, 12)
        for experiment in (config["real-by-all"], config["real-by-one"])
        for name in experiment["datasets"]
        for loader in experiment["loaders"]
        if (name, loader) not in REFUSED
    }
    rows = study.table("summary")
    found = {(r["dataset"], r["loader"]): int(r["samples"]) for r in rows if r["status"] == "ok"}
    assert {key: found.get(key) for key in wanted} == wanted
    assert all(row["status"] == "ok" or REFUSALS.search(row["reason"]) for row in rows)


def test_the_manifest_counts_the_unusual_files_and_alone_names_the_skipped_one(study):
    manifest = json.loads((study.results / "datasets/odd/manifest.json").read_text())
    assert (manifest["unconverted"], manifest["skipped"][0]["name"]) == (9, "jpeg/32x32x8_dnl.jpg")
    assert "32x32x8_dnl" not in study.report()
