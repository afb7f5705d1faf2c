"""Emulated links, their counts and faults, mounted paths and copying first."""

import json
import re

import pytest

from browser import assert_every_control_works
from loaderbench.model.paths import SMALL_SAMPLES
from runs import PLUGIN, THOROUGH, Study

NEAR = {"rtt_ms": 2, "bandwidth_mb_s": 200}
S3_LOADERS = ["pytorch", "webdataset", "deeplake4"] + ["deeplake3", "squirrel"] * THOROUGH
SAMPLES = 64


@pytest.fixture(scope="module")
def remote(tmp_path_factory):
    base = tmp_path_factory.mktemp("remote")
    (base / "mount").mkdir()
    config = {
        "plugins": [str(PLUGIN)],
        "stall_s": 25,
        "datasets": {"random": {"samples": SAMPLES}},
        "storages": {
            "near": {"emulate": NEAR, "prices": {"per_1000_requests": 2, "per_gb": 100}},
            "flaky": {"emulate": NEAR | {"error_rate": 0.1, "errors": [503, "reset"]}},
            "cutting": {"emulate": NEAR | {"error_rate": 0.5, "errors": ["cut"]}},
            "mount": {"path": str(base / "mount")},
        },
        "defaults": {
            "datasets": ["random"],
            "transform": "decode",
            "repetitions": 1,
            "workers": [0],
            "references": False,
        },
        "experiments": {
            "counts": {"loaders": S3_LOADERS, "storages": ["near"], "references": True},
            "ways": {
                "loaders": ["pytorch", "ffcv"],
                "storages": ["near"],
                "access": ["direct", "copy"],
            },
            "flaky": {"loaders": ["webdataset"], "storages": ["flaky"]},
            "cutting": {"loaders": ["skips_errors", "waits_for_the_rest"], "storages": ["cutting"]},
            "mount": {"loaders": ["pytorch"], "storages": ["mount"], "access": ["direct", "copy"]},
        },
    }
    study = Study(base / "work", config)
    study.run()
    study.size = json.loads((study.results / "datasets/random/manifest.json").read_text())["bytes"]
    return study


@pytest.mark.parametrize("loader", S3_LOADERS)
def test_the_link_s_counts_agree_with_minio_s_own(remote, loader):
    epochs = remote.record(experiment="counts", loader=loader)["epochs"]
    for name in ("requests", "bytes"):
        ours, minios = (
            sum(each["counters"][key] for each in epochs) for key in (name, f"store_{name}")
        )
        assert ours == pytest.approx(minios, rel=0.02)
        assert ours > 0


def test_an_epoch_s_requests_bytes_and_cost(remote):
    row = remote.row(experiment="counts", loader="pytorch")
    requests, size = float(row["requests_per_epoch"]), float(row["bytes_per_epoch"])
    assert requests + float(row["first_epoch_requests"]) >= 2 * SAMPLES
    assert size + float(row["first_epoch_bytes"]) == pytest.approx(2 * remote.size, rel=0.02)
    assert float(row["read_amplification"]) == pytest.approx(size / remote.size, rel=1e-4)
    assert float(row["cost_per_epoch"]) == pytest.approx(
        requests / 500 + 100 * size / 2**30, rel=1e-4
    )
    assert float(row["store_cpu_cores"]) > 0


def test_the_storage_alone_is_read_through_the_link(remote):
    row = remote.row(experiment="counts", loader="webdataset")
    assert 0 < float(row["storage_alone_per_s"]) < 200e6 * SAMPLES / remote.size
    assert remote.row(experiment="counts", loader="deeplake4")["storage_alone_per_s"] == ""


def test_deep_lake_4_s_hidden_cache_shows(remote):
    row = remote.row(experiment="counts", loader="deeplake4")
    assert float(row["first_epoch_bytes"]) >= remote.size
    assert float(row["read_amplification"]) < 0.1


def test_an_emulated_link_says_so_and_shows_measured_beside_set(remote):
    assert remote.row(experiment="counts", loader="pytorch")["emulated"] == "True"
    assert "from near (emulated)" in remote.output
    assert re.search(r"round trip [\d.]+ ms \(2\),\s+[\d.]+ MB/s \(200\)", remote.report())


def test_ffcv_uses_s3_by_copying_first_and_the_copy_counts(remote):
    assert remote.row(experiment="ways", loader="ffcv", access="direct")["status"] == "unsupported"
    row = remote.row(experiment="ways", loader="ffcv", access="copy")
    assert (row["status"], row["way"], row["bytes_per_epoch"]) == ("ok", "copy first", "0")
    assert float(row["copy_s"]) > float(row["first_epoch_bytes"]) / 200e6 > remote.size / 200e6
    assert "Copy first, fetch files, or stream?" in remote.report()
    assert_every_control_works(remote.results / "report.html")
    assert not list(remote.results.glob("trials/**/*.copy"))


@pytest.mark.parametrize("access", ["direct", "copy"])
def test_a_mounted_path_is_a_storage(remote, access):
    assert remote.row(experiment="mount", access=access)["status"] == "ok"
    assert (
        len(list(remote.folder.parent.glob("mount/loaderbench/*/files-*/*/*.jpg")))
        == SAMPLES + SMALL_SAMPLES
    )
    assert len(list(remote.folder.parent.glob("mount/loaderbench/*"))) == 1


def test_a_loader_that_recovers_is_ok_with_its_retries_counted(remote):
    row = remote.row(experiment="flaky")
    assert row["status"] == "ok"
    assert int(row["retries"]) == int(row["faults"]) > 0
    assert "survived" in remote.report()


@pytest.mark.parametrize(
    ("loader", "status", "cause"),
    [("skips_errors", "invalid", "ids missing"), ("waits_for_the_rest", "timeout", "no progress")],
)
def test_a_loader_that_skips_or_hangs_does_not_survive(remote, loader, status, cause):
    row = remote.row(loader=loader)
    assert (row["status"], cause in row["reason"], row["samples_per_s"]) == (status, True, "")
    assert int(row["faults"]) > 0


def test_changing_a_price_reruns_no_trial(remote):
    cheaper = remote.config | {"prices": {"per_gb": 0.01}}
    assert remote.pending(cheaper) == {"tables.json", "report.html"}
    assert remote.processes() == []
