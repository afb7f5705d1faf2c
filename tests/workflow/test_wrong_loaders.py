"""Loaders that are wrong in the ways real ones are. unit/test_audit.py has more kinds of draws."""

from dataclasses import replace

import pytest

from forked import bench
from images import class_files, write_files
from loaderbench.workflow.plan.catalogue import Catalogue
from runs import PLUGIN

MISTAKES = Catalogue([str(PLUGIN)]).loaders["mistakes"]


def study_part(base):
    experiment = {"datasets": ["hundred"], "loaders": ["mistakes"], "recipes": ["reseeding"]}
    return {
        "datasets": {"hundred": {"source": str(write_files(base / "hundred", class_files(100)))}},
        "experiments": {"wrong": experiment | {"repetitions": 1, "references": False}},
    }


@pytest.fixture(scope="module")
def runs(study):
    with bench(study.results, "pytorch", study.base / "forked") as running:
        yield running


def test_a_loader_that_fails_its_audit_has_no_rate(study):
    row = study.row()
    assert (row["status"], row["samples_per_s"]) == ("invalid", "")
    assert row["reason"].startswith("on marker samples, the crop is not random")


@pytest.mark.parametrize(
    ("recipe", "cause"),
    [
        ("caching", "random work is reused across epochs"),
        ("deferring", "can be put off"),
        ("blanking", "21 of 480 images are blank"),
        ("swapping", "21 of 480 images have damaged pixels"),
        ("reusing", "overwritten once the next was asked for"),
        ("racing", "overwritten while it was still held"),
    ],
)
def test_the_audit_names_the_mistake(runs, recipe, cause):
    record = runs.audit(MISTAKES, recipe, "train")
    assert (record.status, cause in record.reason) == ("invalid", True), record.reason


def test_a_library_is_held_to_the_reuse_that_it_documents(runs):
    documented = replace(MISTAKES, facts=replace(MISTAKES.facts, reuses_buffers="Until the next"))
    assert runs.audit(documented, "reusing", "eval").status == "ok"
    assert runs.audit(documented, "racing", "eval").status == "invalid"


@pytest.mark.parametrize(
    ("recipe", "transform", "cause"),
    [
        ("caching", "train", "the random transform was kept"),
        ("deferring", "decode", "can be put off"),
        ("blanking", "train", "a blank image was delivered"),
        ("swapping", "decode", "wrong pixels in"),
        ("splitting", "decode", "15 batches are too small: of 7 samples, not 8"),
    ],
)
def test_a_trial_finds_it_in_the_user_s_own_data(runs, recipe, transform, cause):
    record = runs.trial(runs.task(MISTAKES, "hundred", recipe=recipe, transform=transform))
    assert (record.status, cause in record.reason) == ("invalid", True), record.reason
