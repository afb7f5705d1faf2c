import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.analysis.probe_check import probe_against_rest, probe_checks
from loaderbench.analysis.report.probe_chart import probe_chart
from loaderbench.harness.tune.finalists import Prospect, earns_a_place
from loaderbench.harness.tune.probe import ProbeObserver
from loaderbench.harness.tune.search import ranked
from loaderbench.model.entries import Step
from loaderbench.model.prediction import predict
from loaderbench.model.protocol import Outcome
from loaderbench.model.tuning import Probe
from rows import loader_row


def of_ten(waits):
    return [(wait, 10) for wait in waits]


@given(st.integers(1, 8), st.integers(1, 6))
def test_neither_a_full_queue_nor_bursts_inflate_a_prediction(workers, prefetch):
    """After the queue, each worker takes 0.1 s for a batch of 10, and all finish together."""
    waits = [0] * (workers * prefetch) + ([0.1] + [0] * (workers - 1)) * 40
    load = loader_row(workers=workers, knobs={"prefetch": prefetch})
    found = predict(of_ten(waits), 10**8, load, 1)
    assert found.samples_per_s == pytest.approx(100 * workers, rel=1e-4)
    assert 1 <= found.probe_s < 1.11
    assert predict(of_ten(waits[: workers * (prefetch + 9)]), 10**8, load, 1) is None


def test_the_wait_for_a_shuffle_buffer_counts_however_fast_it_then_empties():
    found = predict(of_ten([9] + [0.01] * 100), 1010, loader_row(), 0.5)
    assert found.samples_per_s == pytest.approx(101)


def followed(waits, best_per_s=0, rss_bytes=0, prune=False):
    """A second passes between looks. A wait of None is a look that finds no new batch."""
    so_far, looks = Outcome(marks=[{}], rss_bytes=rss_bytes), []
    observer = ProbeObserver(loader_row(), 10_000, best_per_s, 100, lambda *_: prune, looks.__len__)
    for wait in waits:
        looks.append(wait)
        so_far.batches += of_ten(filter(None, [wait]))
        if ending := observer(so_far):
            return ending.reason, observer.samples_per_s
    return None


@pytest.mark.parametrize(
    ("waits", "conditions", "ending"),
    [
        ([0.125] * 40, {}, ("measured", 80)),
        ([0.125] * 40, {"prune": True}, ("pruned", 80)),
        ([0.125] * 40, {"rss_bytes": 101}, ("over the memory cap", None)),
        ([None] * 20, {"best_per_s": 1000}, ("pruned", None)),
        ([None] * 20, {}, None),
    ],
)
def test_how_a_probe_ends(waits, conditions, ending):
    assert followed(waits, **conditions) == ending


def test_settings_rank_by_all_their_probes_and_one_failure_rules_them_out():
    probes = [
        Probe(
            loader=entry,
            recipe="",
            batch_size=1,
            workers=2,
            knobs={},
            ending=ending,
            samples_per_s=rate,
        )
        for entry, rate, ending in [
            ("lucky", 900, "measured"),
            ("steady", 700, "measured"),
            ("lucky", 400, "pruned"),
            ("large", 2000, "measured"),
            ("large", None, "over the memory cap"),
        ]
    ]
    assert [(each.loader, round(each.samples_per_s)) for each in ranked(probes)] == [
        ("steady", 700),
        ("lucky", 600),
    ]


STOCK, SAME_FILES, CONVERTED = Step.SETTINGS, Step.RECIPE, Step.CONVERSION


@pytest.mark.parametrize(
    ("faster", "step", "rate", "is_finalist"),
    [
        ([CONVERTED], CONVERTED, 10, True),
        ([CONVERTED, CONVERTED], CONVERTED, 990, False),
        ([CONVERTED, CONVERTED], SAME_FILES, 700, True),
        ([CONVERTED, CONVERTED], SAME_FILES, 600, False),
        ([CONVERTED, SAME_FILES], SAME_FILES, 990, False),
        ([CONVERTED, CONVERTED, SAME_FILES], STOCK, 700, True),
        ([SAME_FILES, SAME_FILES], CONVERTED, 990, False),
    ],
)
def test_the_best_that_asks_less_is_a_finalist_if_it_might_tie(faster, step, rate, is_finalist):
    ahead = [Prospect(each, 1000) for each in faster]
    assert earns_a_place(Prospect(step, rate), ahead, places=2) == is_finalist


def configuration(number, total_s):
    probed = loader_row(probe_samples_per_s=100 * number, probe_s=1, total_s=12345)
    check = probe_against_rest([probed, loader_row(total_s=total_s)])
    return loader_row(number, batch_size=number, probe_check=check)


def test_probes_are_correlated_with_the_time_of_other_processes():
    (check,) = probe_checks([configuration(n, 80 / n) for n in range(1, 9)])
    assert (*check.pearson, check.spearman) == pytest.approx((-1, -1, -1, -1))
    assert len(next(iter(probe_chart(check, {"one": "red"})["datasets"].values()))) == 8
    (unrelated,) = probe_checks([configuration(n, 2 + abs(n - 4.5)) for n in range(1, 9)])
    assert unrelated.spearman == pytest.approx(0)
    assert list(probe_checks([configuration(n, 1) for n in range(1, 8)])) == []
