"""The two promises: what the release wrote opens whole, and what was written for it still runs."""

import csv
import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

from images import write_files
from loaderbench.analysis.aggregate import aggregate
from loaderbench.analysis.csv_files import write_csv_files
from loaderbench.analysis.report.page import render_report
from loaderbench.commands import main
from loaderbench.model import disturbance
from loaderbench.model.ownership import check_results_folder, is_ours
from loaderbench.model.paths import OUTLINE, TABLES
from loaderbench.model.plain import to_json
from loaderbench.model.records import read_record, write_record
from loaderbench.model.tables import Tables
from loaderbench.sources.conversion.destinations import Folder
from loaderbench.workflow.plan.catalogue import read_yaml
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.plan import Plan
from loaderbench_runtime.location import Location
from loaderbench_runtime.training.converted import description_at
from runs import RELEASED, SECOND_RELEASE

PLANS = json.loads((RELEASED / "plans.json").read_text())
# What `all` stood for in that release.
LOADERS = """pytorch ffcv webdataset deeplake3 deeplake4 squirrel hub torchdata dali litdata mosaic
    lance huggingface"""


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))
    return Path("results")


def assert_same_cells(results, but=()):
    for name in ("summary.csv", "trials.csv", "ingestion.csv"):
        old, new = (
            list(csv.reader((each / name).open())) for each in (RELEASED / "results", results)
        )
        assert len(old) > 1
        places = [n for n, column in enumerate(old[0]) if column not in but]
        assert [[row[n] for n in places] for row in new] == [[r[n] for n in places] for r in old]


def test_a_run_may_go_on_in_its_folder(results):
    shutil.copy(RELEASED / "plan.json", results)
    check_results_folder(results)
    assert is_ours(OUTLINE)


def test_its_tables_lose_no_cell(results):
    write_csv_files(read_record(Tables, TABLES), results)
    assert_same_cells(results)


def aggregated_again():
    write_record(OUTLINE, Plan(load_config(read_yaml(Path("study.yaml")), [Path()])).outline())
    aggregate(TABLES)
    return read_record(Tables, TABLES)


def test_a_disturbed_trial_of_its_own_stays_marked_and_gives_way(results):
    tables = aggregated_again()
    gone, *_others = (each for each in tables.trials if getattr(each, "gave_way", False))
    (row,) = (each for each in tables.summary if each.folder == gone.folder)
    assert (gone.disturbed, row.disturbed, gone.samples_per_s in row.rates) == (True, False, False)


def test_its_records_give_the_same_tables_again(results, monkeypatch):
    monkeypatch.setattr(disturbance, "FOREIGN_CORES", 99)  # so that every trial counts, as then
    aggregated_again()
    projected = ("rank", "idle_gpu_hours", "idle_gpu_hours_low", "idle_cost", "idle_cost_low")
    assert_same_cells(results, but=projected)  # which now follow from the projected rate
    assert main.run(["compare", str(RELEASED), "."]) == 0


def test_compare_pairs_all_its_rows(capsys):
    assert main.run(["compare", str(RELEASED), str(RELEASED)]) == 0
    assert "Rows compared: 8. In one run only: 0." in capsys.readouterr().out


def test_the_report_has_all_its_sections(results):
    render_report(TABLES, results / "report.html")
    page = (results / "report.html").read_text()
    sections = ["Throughput", "Limits and bottlenecks", "Storage", "Ingestion", "Tuning", "Ranks"]
    sections += ["Copy first, fetch files, or stream?", "Is the accelerator fed?", "Without a rate"]
    assert [each for each in sections if f"<h2>{each}</h2>" not in page] == []
    assert all(text in page for text in ("only 1, 2", "prefetch=2", "in complain", "round trip"))


@pytest.mark.parametrize("name", PLANS)
def test_its_configs_and_presets_plan_the_same_records(name):
    config = read_yaml(RELEASED / name) if name.endswith(".yaml") else {"preset": name}
    plan = Plan(load_config(config, [RELEASED]))
    # Presets take in the loaders and recipes that have come since, and copies are measured apart.
    loaders = plan.config.catalogue.loaders
    theirs = {loaders[each].facts.format for each in LOADERS.split()} | {"zarr", "n5", "npy"}
    later = (loaders.keys() - LOADERS.split()) | (plan.config.catalogue.formats.keys() - theirs)
    pattern = "|".join([*later, "fidelity", "/faster-"])
    planned = plan.outline().records()
    records = sorted({r.replace("-reencoded", "") for r in planned if not re.search(pattern, r)})
    assert [len(records), hashlib.sha256("\n".join(records).encode()).hexdigest()[:16]] == PLANS[
        name
    ]


@pytest.mark.parametrize("names", [["a"], ["a, b", "c"], ["a", "b, c"], ["tench, Tinca tinca"]])
def test_class_names_with_commas_survive_the_migration(names):
    stored = json.loads((RELEASED / "results/tables.json").read_text())
    stored["datasets"][0]["classes"] = [*names, "1", "2"]
    stored["summary"][0]["classes"] = ", ".join(names)
    Tables.migrate(stored)
    assert stored["summary"][0]["classes"] == names


@pytest.fixture
def results_of_version_2(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(SECOND_RELEASE, tmp_path / "copy"))
    return Path("results")


def assert_cells_of_version_2(results):
    for name in ("summary.csv", "trials.csv", "ingestion.csv", "resume.csv"):
        old, new = (
            list(csv.reader((each / name).read_text().splitlines()))
            for each in (SECOND_RELEASE / "results", results)
        )
        assert len(old) > 1
        assert [row[: len(old[0])] for row in new] == old


def test_tables_of_version_2_lose_no_cell_and_give_a_report(results_of_version_2, capsys):
    tables = read_record(Tables, TABLES)
    write_csv_files(tables, results_of_version_2)
    assert_cells_of_version_2(results_of_version_2)
    assert {(row.short_side, row.keep_bytes) for row in tables.summary} == {
        ("original", True),
        (24, False),
    }
    render_report(TABLES, page := results_of_version_2 / "report.html")
    assert "shrunk to a short side of 24" in page.read_text()
    assert main.run(["compare", str(SECOND_RELEASE), "."]) == 0
    assert "Rows compared: 7. In one run only: 0." in capsys.readouterr().out


@pytest.mark.parametrize("name", ["photos", "corpus"])
def test_a_conversion_without_a_version_loses_no_field(name):
    url = SECOND_RELEASE / "converted" / name
    stored = json.loads((url / "conversion.json").read_text())
    found = Folder(str(url)).description()
    assert found.version == 0
    del stored["attempt"]  # which told two unfinished writes apart
    assert stored.items() <= json.loads(to_json(found)).items()


def test_a_conversion_of_a_later_version_is_refused(tmp_path):
    write_files(tmp_path, {"conversion.json": '{"version": 99}'})
    with pytest.raises(ValueError, match="newer loaderbench"):
        description_at(Location(str(tmp_path)), "files")
