import copy
import json
import re
import subprocess

import pytest
import yaml

from browser import assert_every_control_works
from images import class_files, write_files
from runs import PLUGIN, Study, thorough

FOLDER = "tuning/tune/photos/local"


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """Three settings in all, so that the search ends by itself and confirms each."""
    base = tmp_path_factory.mktemp("tuner")
    experiment = {"datasets": ["photos"], "loaders": ["pytorch", "drops"], "repetitions": 1}
    experiment |= {"batch_size": 8, "workers": 1, "knobs": {"prefetch": 3}, "budget_s": 0.01}
    config = {
        "plugins": [str(PLUGIN)],
        "datasets": {"photos": {"source": str(write_files(base / "photos", class_files(40)))}},
        "experiments": {"tune": experiment},
    }
    study = Study(base / "it's a {folder}", config)
    study.first_output = study.run("tune", "--config", "seed=5")
    study.interrupted = tuning_of(study)
    experiment["budget_s"] = 90
    study.run("tune", "--config", "seed=5")
    return study


def tuning_of(study):
    return json.loads((study.results / FOLDER / "tuning.json").read_text())


def test_progress_counts_jobs_where_a_run_has_no_trials(tuned):
    (jobs,) = re.findall(r"loaderbench: (\d+) jobs\. Expect", tuned.first_output)
    assert re.search(rf"\] [1-9]\d* of {jobs} jobs done; about", tuned.first_output)


def test_the_budget_ends_a_search_and_a_larger_one_resumes_it(tuned):
    (first,) = tuned.interrupted["probes"]
    probes = tuning_of(tuned)["probes"]
    assert probes[0] == first
    assert {"{loader}/{recipe}".format_map(each) for each in probes} == {
        "pytorch/tuned",
        "pytorch/stock",
        "drops/stock",
    }
    assert {(each["batch_size"], each["cache"]) for each in probes} == {(8, "warm")}
    assert tuned.processes() == []


def test_the_tuner_and_the_report_choose_the_same_proved_finalist(tuned):
    assert tuned.row(loader="drops")["status"] == "invalid"
    assert sum(row["status"] == "ok" for row in tuned.table("summary")) == 2
    winner = tuning_of(tuned)["winner"]
    settings = rf"{winner['workers']} workers? and batches of {winner['batch_size']}"
    assert re.search(rf"Use <strong>{winner['recipe']} pytorch with {settings}<", tuned.report())
    assert_every_control_works(tuned.results / "report.html")
    assert tuned.row(recipe="tuned")["knobs"] == "prefetch=3"


def test_a_larger_budget_gives_the_finalists_further_rounds(tuned):
    (first,) = tuned.interrupted["finalists"]
    assert len(first["trials"]) == 1
    trials = {each["loader"]: [] for each in tuning_of(tuned)["finalists"]}
    for each in tuning_of(tuned)["finalists"]:
        trials[each["loader"]] += each["trials"]
    assert len(trials["drops"]) == 1
    assert len(trials["pytorch"]) > 2
    assert first["trials"][0] in trials["pytorch"]


def test_the_winner_s_file_runs_without_loaderbench(tuned, env_programs, tmp_path):
    command = [env_programs("pytorch") / "python", "-I", tuned.results / FOLDER / "loader.py"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "40 samples\n"


def test_the_winner_s_config_measures_it_again_on_the_same_data(tuned):
    config = yaml.safe_load((tuned.results / FOLDER / "winner.yaml").read_text())
    pending = {name for name in tuned.pending(config) if name.startswith(("trials", "datasets"))}
    start = f"trials/photos/local/pytorch/{tuning_of(tuned)['winner']['recipe']}-train-b8-w1-e2"
    assert [name.startswith(start) for name in pending] == [True] * 3


def test_nothing_wins_past_the_memory_cap(tuned):
    config = copy.deepcopy(tuned.config)
    config["experiments"]["tune"] |= {
        "memory_gb": 0.1,
        "loaders": ["pytorch"],
        "recipes": ["tuned"],
    }
    output = tuned.run("tune", "--config", "seed=5", config=config)
    assert "The tuner found nothing that runs and fits" in output
    assert not (tuned.results / FOLDER / "loader.py").exists()


FLAKY = """
import os, sys
from loaderbench.loaders import pytorch

class Loader(pytorch.Loader):
    def __init__(self, location, spec):
        if os.path.exists({outage!r}):
            print("what the library <said>", file=sys.stderr, flush=True)
            os.abort()
        super().__init__(location, spec)
"""


@thorough
def test_a_failed_probe_keeps_its_stderr_and_retry_makes_it_again(tmp_path):
    (outage := tmp_path / "outage").touch()
    declaration = "{env: pytorch, format: files, recipes: {stock: Flaky}}"
    files = {
        "loaders/flaky.py": FLAKY.format(outage=str(outage)),
        "loaders/flaky.yaml": declaration,
    }
    experiment = {"datasets": ["photos"], "loaders": ["flaky"], "repetitions": 1, "budget_s": 0.01}
    config = {
        "plugins": [str(write_files(tmp_path / "plugin", files))],
        "datasets": {"photos": {"source": str(write_files(tmp_path / "photos", class_files(9)))}},
        "experiments": {"tune": experiment | {"batch_size": 8, "workers": 1}},
    }
    study = Study(tmp_path / "work", config)
    assert "The tuner found nothing" in study.run("tune")
    assert "what the library &lt;said&gt;" in study.report()
    outage.unlink()
    assert "The tuner chose flaky" in study.run("retry", "tune")
    assert [each["ending"] for each in tuning_of(study)["probes"]] == ["measured"]
