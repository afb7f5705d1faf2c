import pytest

from loaderbench.analysis.comparison import pairs

BEFORE, AFTER = [100, 102, 104], [50, 51, 52]


def write(experiment, rates, raw_samples=10):
    settings = {"dataset": "random", "format": "zarr", "mode": "raw", "raw_samples": raw_samples}
    measured = {"status": "ok", "synthetic": True, "repetitions": len(rates), "rates": rates}
    return {"experiment": experiment, **settings, **measured}


def remarks(old, new):
    found = pairs(*({"summary": [], "ingestion": list(rows)} for rows in (old, new)))
    return [pair.remark for pair in found]


@pytest.mark.parametrize("order", [list, reversed])
def test_a_shorter_experiment_of_the_same_trials_hides_no_regression(order):
    old, new = ([write("full", rates), write("quick", rates[:1])] for rates in (BEFORE, AFTER))
    assert remarks(order(old), order(new)) == ["regression"]


def test_writes_of_two_sizes_are_two_rows():
    old, new = ([write("large", rates, 99), write("small", BEFORE)] for rates in (BEFORE, AFTER))
    assert remarks(old, new) == ["regression", "within noise"]
