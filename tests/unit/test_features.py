import pytest

from loaderbench.analysis.features import departures, feature_table
from loaderbench.model.declarations import LoaderDeclaration, Refusal
from loaderbench.model.storages import Storage
from loaderbench.workflow.plan.catalogue import Catalogue
from rows import filled, loader_row, manifest, tables_with


def features_of(*changes, **declaration):
    tables = tables_with(
        datasets=[manifest(name="d", task="labels"), manifest(name="coco", task="boxes")],
        storages={"local": Storage("local", "local"), "far": Storage("far", "emulated")},
        loaders={"one": filled(LoaderDeclaration, **declaration)},
        summary=[loader_row(**{"repetitions": 1} | each) for each in changes],
    )
    return feature_table(tables)["one"]


def test_a_feature_is_ok_only_if_a_trial_showed_it():
    copied = {"storage": "far", "access": "copy"}
    found = features_of({"dataset": "coco", "ranks": 2}, copied, sharding="x", filtering="y")
    assert [name for name in found if found[name][0] == "ok"] == ["ranks", "labels", "boxes"]
    assert found["S3"] == found["filtering"] == ("not run", "")


def test_a_declared_reason_shows_without_a_trial_and_blames_no_other_feature():
    rule = Refusal({"protocol": "s3"}, "no reader")
    declined = {"storage": "far", "classes": "dog", "status": "unsupported", "repetitions": 0}
    found = features_of(declined, unsupported=[rule], filtering="y")
    assert (found["S3"], found["filtering"]) == (("unsupported", "no reader"), ("not run", ""))
    assert found["ranks"] == ("unsupported", "its declaration names no `sharding`")


@pytest.mark.parametrize(("other", "shown"), [("invalid", "invalid"), ("timeout", "ok")])
def test_wrong_data_outweighs_a_success(other, shown):
    assert features_of({}, {"status": other})["labels"][0] == shown


def test_departures_from_the_base():
    versions = {"python": "3.11.9", "torch": "2.10.0+cpu", "pillow": "10.4.0", "numpy": "1.26.40"}
    assert departures(versions, Catalogue().base()) == ["numpy", "pillow"]
