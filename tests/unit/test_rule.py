import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from benchmarks.false_winners import DEFAULT_TRIALS, names_a_winner, names_the_lead, play
from loaderbench.analysis.verdict.comparison import Comparison, lead_of_change
from loaderbench.analysis.verdict.rule import Decision
from loaderbench.model.entries import Entry, Step

RATES = st.lists(st.integers(50, 200), min_size=4, max_size=4, unique=True)


def in_rounds(rates, run="today"):
    return {f"{run}/{number}": rate for number, rate in enumerate(rates)}


@given(RATES, RATES)
def test_two_rivals_get_the_paired_test_in_shared_rounds_and_else_welch_s(first, second):
    logs = np.log(first), np.log(second) + np.array([0, 0.01, 0, 0])
    for run, test in (
        ("today", stats.ttest_rel(*logs)),
        ("later", stats.ttest_ind(*logs, equal_var=False)),
    ):
        found = Comparison([in_rounds(first), in_rounds(np.exp(logs[1]), run)]).ratio(0, 1)
        assert [math.log(found.low), math.log(found.high)] == pytest.approx(
            test.confidence_interval()
        )


def test_a_contender_is_not_slowed_by_the_slow_rounds_that_it_alone_ran_in():
    found = Comparison([in_rounds([200, 100, 100]), in_rounds([180, 90, 90]), in_rounds([160])])
    assert [rate / found.rates[0] for rate in found.rates] == pytest.approx([1, 0.9, 0.8])


def test_only_contenders_and_the_baseline_get_further_rounds():
    rates = [(40, Step.SETTINGS), (100, Step.RECIPE), (110, Step.CONVERSION), (50, Step.CONVERSION)]
    decision = Decision([Entry(rates=in_rounds([rate]), step=step) for rate, step in rates])
    assert (decision.choice, decision.next_round()) == (1, [0, 1, 2])


def test_a_conversion_must_be_tested_against_the_best_on_the_same_files():
    rates = [(40, Step.SETTINGS), (60, Step.RECIPE), (50, Step.RECIPE), (100, Step.CONVERSION)]
    decision = Decision([Entry(rates=in_rounds([rate]), step=step) for rate, step in rates])
    assert (decision.choice, decision.next_round()) == (3, [0, 1, 3])


def test_of_thirteen_equal_loaders_a_winner_is_rarely_named():
    assert sum(names_a_winner(play([1] * 13, [0.1] * 13, 60, seed)) for seed in range(100)) <= 5


def test_a_lead_of_one_and_a_half_is_named_though_one_trial_in_four_is_slowed():
    played = (play([1, 1.5, *[1] * 11], [0.1] * 13, DEFAULT_TRIALS, s, 0.25) for s in range(100))
    assert sum(map(names_the_lead, played)) >= 95


@pytest.mark.parametrize(
    ("ratios", "outcome"),
    [
        ([1.9], "not settled"),
        ([1.72, 1.4], "ahead"),
        ([1.7, 1.75, 2.9, 1.65], "ahead"),
        ([0.5, 0.6], "behind"),
        ([1.01, 0.99, 1.02], "tied"),
        ([1.3, 0.9, 1.2], "not settled"),
    ],
)
def test_a_change_has_one_of_the_outcomes(ratios, outcome):
    assert lead_of_change(ratios).outcome == outcome


@given(st.floats(1.06, 2), st.lists(st.floats(1, 1.05), min_size=1, max_size=5), st.floats(1, 3))
def test_a_further_round_that_agrees_never_takes_a_win_away(level, noise, wider):
    def is_ahead(ratios):
        return Comparison([in_rounds(ratios), in_rounds([1] * len(ratios))]).beats(0, 1)

    ratios = [level * each for each in noise]
    assert is_ahead([*ratios, min(ratios) * wider]) or not is_ahead(ratios)


def test_a_rival_whose_only_trial_was_disturbed_runs_again():
    entries = [Entry(rates=in_rounds([100] * 3), step=Step.SETTINGS)]
    entries += [Entry(rates=in_rounds([60]), step=Step.RECIPE)]
    assert Decision(entries).next_round() == []
    entries[1].is_disturbed = True
    assert Decision(entries).next_round() == [0, 1]


@pytest.mark.parametrize("levels", [[0.85, 1], [1, 0.85]])
def test_a_gap_of_fifteen_percent_is_found_and_the_rounds_then_stop(levels):
    played = [play(levels, [0.05] * 2, 60, seed) for seed in range(100)]
    assert (
        sum(levels[each.choice] == 1 and not each.unbeaten + each.next_round() for each in played)
        >= 90
    )


@pytest.mark.parametrize(
    ("second_rate", "busy", "starved"), [(400, 0.3, 1), (400, 0.9, None), (105, 0.1, None)]
)
def test_a_baseline_suits_its_storage_once_it_is_busy_or_has_levelled(second_rate, busy, starved):
    entries = [
        Entry(rates=in_rounds([rate]), step=Step.SETTINGS, workers=workers, busy_share=share)
        for rate, workers, share in [(100, 2, 0.1), (second_rate, 8, busy)]
    ]
    assert Decision(entries).starved_baseline() == starved
