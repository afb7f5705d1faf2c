import shutil
from types import SimpleNamespace

import pytest

from images import class_files, write_files
from layouts import tar_of, zip_of
from loaderbench.errors import UserError
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.disk import bytes_needed, check_disk
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workflow.plan.sizes import dataset_size
from prepared import Prepared, config_of


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def plan_of(samples, **experiment):
    datasets = {"random": {"samples": samples}}
    return Plan(
        load_config(
            {"datasets": datasets, "experiments": {"e": {"datasets": ["random"], **experiment}}}, []
        )
    )


def test_a_run_that_will_not_fit_is_refused_with_the_space_it_needs(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _path: SimpleNamespace(free=10**10))
    check_disk(plan_of(20_000))
    with pytest.raises(UserError, match=r"needs about 17\.\d GB more .* has 10\.0 GB free"):
        check_disk(plan_of(50_000))


def test_the_study_needs_room_for_one_format_at_a_time():
    assert 31.5e9 < bytes_needed(plan_of(10_000, study="ingestion")) < 40e9


@pytest.mark.parametrize("source", ["folder", "a.tar", "a.zip", "generator"])
def test_the_estimate_is_near_the_real_size(tmp_path, source):
    files = class_files(60)
    write_files(tmp_path / "folder", files)
    write_files(tmp_path, {"a.tar": tar_of(files), "a.zip": zip_of(files)})
    origin = {"generator": "random"} if source == "generator" else {"source": source}
    estimate = dataset_size(config_of(**origin, samples=30), "d")
    assert estimate.bytes == pytest.approx(
        Prepared(**origin, samples=30).manifest["bytes"], rel=0.2
    )
