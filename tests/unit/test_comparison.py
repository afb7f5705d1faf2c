import pytest

from loaderbench.analysis.comparison import pairs
from rows import tables_with, write_row

BEFORE, AFTER = [100, 102, 104], [50, 51, 52]


def write(experiment, rates, raw_samples=10):
    return write_row(*rates, experiment=experiment, raw_samples=raw_samples)


def remarks(old, new):
    found = pairs(*(tables_with(ingestion=list(rows)) for rows in (old, new)))
    return [pair.remark for pair in found]


@pytest.mark.parametrize("order", [list, reversed])
def test_a_shorter_experiment_of_the_same_trials_hides_no_regression(order):
    old, new = ([write("full", rates), write("quick", rates[:1])] for rates in (BEFORE, AFTER))
    assert remarks(order(old), order(new)) == ["regression"]


def test_writes_of_two_sizes_are_two_rows():
    old, new = ([write("large", rates, 99), write("small", BEFORE)] for rates in (BEFORE, AFTER))
    assert remarks(old, new) == ["regression", "within noise"]
