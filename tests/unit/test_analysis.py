import csv

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.analysis.csv_files import header, write_csv
from loaderbench.analysis.statistics import estimate
from loaderbench.analysis.summary import add_places, pool
from loaderbench.analysis.verdict.comparison import Comparison
from rows import loader_row
from runs import ROOT

RATES = st.lists(st.integers(1, 10**6), min_size=2, max_size=6, unique=True)


def places(entries):
    """Of rates that share no rounds."""
    named = [{f"{n}/{k}": rate for k, rate in enumerate(each)} for n, each in enumerate(entries)]
    return Comparison(named).places()


def test_the_interval_holds_at_three_repetitions():
    runs = 1000 * np.exp(np.random.default_rng(0).normal(0, 0.15, (4000, 3)))
    covered = [low <= 1000 <= high for _value, low, high in map(estimate, runs)]
    assert np.mean(covered) == pytest.approx(0.95, abs=0.012)


def test_one_repetition_has_no_interval_and_beats_only_what_is_far_behind():
    assert estimate([7.0]) == (7.0, None, None)
    assert places([[100], [140], [90]]) == [1, 1, 3]


def test_differences_within_noise_are_ties():
    assert places([[50, 51, 52], [100, 110, 90], [104, 95, 113], [10, 11, 10]]) == [3, 1, 1, 4]


@given(st.lists(RATES, min_size=1, max_size=5))
def test_a_slower_entry_never_has_a_better_rank(entries):
    ordered = sorted(zip((-estimate(e).value for e in entries), places(entries), strict=True))
    assert [rank for _rate, rank in ordered] == sorted(places(entries))


def trial(rate, status="ok", hardware="a", started="1", **figures):
    return loader_row(
        rate, status=status, hardware=hardware, started=started, reason="why", **figures
    )


def test_one_invalid_repetition_takes_the_rate_away():
    row = pool([trial(5), trial(None, "invalid"), trial(None, "failed")])
    assert (row.status, row.reason) == ("invalid", "in 1 of 3 repetitions: why")
    assert not hasattr(row, "samples_per_s")


def test_repetitions_combine_as_the_table_of_columns_says():
    names = ("cpu_cores", "foreign_cores", "faults", "cold_start")
    figures = [(1, 0.1, 2, True), (9, 0.7, None, False), (2, 0.2, 3, True)]
    row = pool(
        [trial(10**n, **dict(zip(names, each, strict=True))) for n, each in enumerate(figures)]
    )
    assert [getattr(row, name) for name in names] == [2, 0.7, 5, False]
    assert row.samples_per_s == pytest.approx(10)


def test_different_hardware_is_neither_pooled_nor_ranked_together():
    moved = pool([trial(1000), trial(10, hardware="b", started="2"), trial(10.1, hardware="b")])
    assert (moved.rates, moved.repetitions_elsewhere) == ([10, 10.1], 1)
    add_places(rows := [moved, pool([trial(1000), trial(1001)])])
    assert [row.rank for row in rows] == [1, 1]


def test_rates_that_agree_exactly_have_an_interval_of_no_width():
    assert estimate([5, 5, 5]) == pytest.approx((5, 5, 5))
    assert places([[5, 5], [5, 5], [4, 4]]) == [1, 1, 3]


def test_no_column_of_the_reference_summary_is_lost():
    with (ROOT / "docs/reference-summary.csv").open() as file:
        assert set(next(csv.reader(file))) <= set(header("summary"))


@pytest.mark.parametrize("text", ["=1+1", "@SUM(A1)", "-2+3", "\t=x"])
def test_a_formula_stays_text_in_a_csv(tmp_path, text):
    write_csv(
        tmp_path / "summary.csv",
        [loader_row(reason=text, samples=3), loader_row(reason='a,"b"\nc', samples=None)],
    )
    with (tmp_path / "summary.csv").open() as file:
        rows = [(row["reason"], row["samples"]) for row in csv.DictReader(file)]
    assert rows == [(f"'{text}", "3"), ('a,"b"\nc', "")]
