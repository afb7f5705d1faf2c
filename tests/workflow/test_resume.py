"""The resume study, on planted faults and on real loaders. test_export.py resumes every adapter."""

import pytest

from browser import assert_every_control_works
from images import class_files, write_files
from loaderbench.harness.failed_jobs import forget_failures
from runs import PLUGIN, Study

SAMPLES, BATCH = 81, 4  # 21 batches, so the stops come after 2, 10 and 19
FAULTS = {
    "sound": ("exact", 0, 0),
    "lagging": ("off by a batch", 0, 4),
    "prefetching": ("dropped prefetch", 12, 0),
    "buffering": ("lost buffer", 12, 0),
    "restarting": ("from the start", 0, 40),
    "sticking": ("spoils the next epoch", 40, 0),
}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    base = tmp_path_factory.mktemp("resume")
    planted = [*FAULTS, "mislabelling", "crashing"]
    chosen = ["pytorch/stock", "pytorch/tuned", "forgetful/restarting"]
    config = {
        "plugins": [str(PLUGIN)],
        "datasets": {"photos": {"source": str(write_files(base / "photos", class_files(SAMPLES)))}},
        "defaults": {"datasets": ["photos"], "transform": "decode", "batch_size": [BATCH]},
        "experiments": {
            "planted": {"study": "resume", "loaders": ["forgetful"], "recipes": planted},
            "real": {
                "study": "resume",
                "loaders": ["pytorch"],
                "ranks": [2],
                "storages": ["minio"],
            },
            "short": {
                "study": "resume",
                "loaders": ["pytorch"],
                "recipes": ["tuned"],
                "batch_size": [32],
            },
            "choice": {
                "must_resume": True,
                "loaders": ["pytorch", "forgetful"],
                "recipes": chosen,
                "references": False,
                "repetitions": 1,
            },
        },
    }
    made = Study(base / "work", config)
    made.first_output = made.run()
    return made


def restart(study, **wanted):
    return study.row("resume", **{"stop": "midway", "change": ""} | wanted)


@pytest.mark.parametrize("recipe", FAULTS)
def test_each_planted_fault_is_told_apart_and_is_no_failure(study, recipe):
    row = restart(study, experiment="planted", recipe=recipe)
    assert (row["finding"], int(row["lost"]), int(row["repeated"])) == FAULTS[recipe]
    assert (row["status"], row["same_order"]) == ("ok", str(recipe == "sound"))


@pytest.mark.parametrize(
    ("recipe", "status", "cause"),
    [
        ("mislabelling", "invalid", "had a wrong id, class or target"),
        ("crashing", "failed", "KeyError: 'absent' (while restoring its state)"),
    ],
)
def test_wrong_data_or_a_crash_after_a_restart_has_no_figures(study, recipe, status, cause):
    row = restart(study, recipe=recipe)
    assert (row["status"], row["lost"], row["resume_s"]) == (status, "", "")
    assert cause in row["reason"]
    assert (study.folder / row["log"]).exists()


def test_tuned_pytorch_resumes_from_s3_on_two_ranks_and_with_other_numbers(study):
    rows = [r for r in study.table("resume") if (r["experiment"], r["recipe"]) == ("real", "tuned")]
    names = ("stop", "stopped_after", "workers_after", "ranks_after", "finding")
    assert [[row[name] for name in names] for row in rows] == [
        ["early", "2", "2", "2", "exact"],
        ["midway", "6", "2", "2", "exact"],
        ["midway", "6", "1", "2", "exact"],
        ["midway", "6", "2", "1", "complete"],
        ["late", "10", "2", "2", "exact"],
        ["second epoch", "6", "2", "2", "exact"],
    ]
    assert all(float(row["resume_s"]) > 0 < int(row["state_bytes"]) < 200 for row in rows)


def test_a_recipe_without_a_state_shows_what_a_replay_costs(study):
    early, late = (
        restart(study, experiment="real", recipe="stock", stop=s) for s in ("early", "late")
    )
    assert (late["status"], late["lost"], late["resume_s"]) == ("unsupported", "", "")
    assert [(row["stopped_after"], float(row["replay_s"]) > 0) for row in (early, late)] == [
        ("2", True),
        ("10", True),
    ]


def test_a_change_that_is_not_declared_is_not_tried(study):
    row = restart(study, recipe="sound", change="ranks")
    assert (row["status"], "another number of ranks" in row["reason"]) == ("unsupported", True)


def test_an_epoch_that_is_too_short_says_what_it_needs(study):
    assert (
        "has 3 batches, and the stops need 8" in study.row("resume", experiment="short")["reason"]
    )


def test_only_a_loader_that_resumes_exactly_is_recommended(study):
    assert "\nUse tuned pytorch" in study.first_output
    assert "<code>must_resume</code> rules out" in study.report()


def test_the_report_has_the_findings_the_chart_and_the_feature(study):
    assert_every_control_works(study.results / "report.html")
    page = study.report()
    assert '<span class="status lossy">lost buffer</span><div class="note">12 lost</div>' in page
    assert "seconds to the next batch" in page
    assert '<span class="status exact">exact</span> tuned from minio, tuned from local' in page
    assert 'download="resume.csv"' in page


def test_nothing_is_left_running_and_retry_takes_only_what_failed(study):
    assert (study.processes(), list(study.results.glob("resumes/**/*.shared"))) == ([], [])
    assert study.pending() == set()
    assert forget_failures(study.results) == 1
