from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.analysis.probe_check import probe_against_rest, probe_checks
from loaderbench.analysis.probing import predict
from loaderbench.analysis.summary import CONTEST
from loaderbench.report.probe_chart import probe_chart
from loaderbench.tune.probe import Terms, follow
from loaderbench.tune.search import ranked

LOAD = {"workers": 2, "knobs": {}}


@given(st.integers(1, 8), st.integers(1, 6))
def test_neither_a_full_queue_nor_bursts_inflate_a_prediction(workers, prefetch):
    """After the queue, each worker takes 0.1 s for a batch of 10, and all finish together."""
    waits = [0] * (workers * prefetch) + ([0.1] + [0] * (workers - 1)) * 40
    load = {"workers": workers, "knobs": {"prefetch": prefetch}}
    found = predict(waits, [10] * len(waits), 10**8, load, 1)
    assert found.samples_per_s == pytest.approx(100 * workers, rel=1e-4)
    assert 1 <= found.probe_s < 1.11
    assert predict(waits[: workers * (prefetch + 9)], [10] * len(waits), 10**8, load, 1) is None


def test_the_wait_for_a_shuffle_buffer_counts_however_fast_it_then_empties():
    found = predict([9] + [0.01] * 100, [10] * 101, 1010, LOAD, 0.5)
    assert found.samples_per_s == pytest.approx(101)


def followed(answers, best_per_s=0, rss_bytes=0, prune=False):
    ticks = count()
    terms = Terms(10_000, best_per_s, 100, 50, lambda: rss_bytes, lambda *_: prune, ticks.__next__)
    return follow(iter([{"started": True}, *answers]), LOAD, terms)


STEADY = [{"wait_s": 0.125, "size": 10}] * 40


@pytest.mark.parametrize(
    ("answers", "terms", "ending"),
    [
        (STEADY, {}, ("measured", 80)),
        (STEADY, {"prune": True}, ("pruned", 80)),
        (STEADY, {"rss_bytes": 101}, ("over the memory cap", None)),
        ([{}] * 20, {"best_per_s": 1000}, ("pruned", None)),
        ([{}] * 60, {}, ("no progress for 50 s (stall_s)", None)),
        ([*STEADY[:9], {"ending": "why"}], {}, ("why", None)),
        (STEADY[:2], {}, ("the loader crashed", None)),
    ],
)
def test_how_a_probe_ends(answers, terms, ending):
    assert followed(answers, **terms) == ending


def test_settings_rank_by_all_their_probes_and_one_failure_rules_them_out():
    probes = [
        {"entry": entry, "samples_per_s": rate, "ending": ending, "batch_size": 1, **LOAD}
        for entry, rate, ending in [
            ("lucky", 900, "measured"),
            ("steady", 700, "measured"),
            ("lucky", 400, "pruned"),
            ("large", 2000, "measured"),
            ("large", None, "over the memory cap"),
        ]
    ]
    assert [(each["entry"], round(each["samples_per_s"])) for each in ranked(probes)] == [
        ("steady", 700),
        ("lucky", 600),
    ]


def configuration(number, total_s):
    probed = {"probe_samples_per_s": 100 * number, "probe_s": 1, "total_s": 12345}
    fixed = dict.fromkeys((*CONTEST, "recipe", "workers")) | {"status": "ok", "loader": "one"}
    check = probe_against_rest([probed, {"total_s": total_s}])
    return fixed | {"batch_size": number, "samples_per_s": number, "probe_check": check}


def test_probes_are_correlated_with_the_time_of_other_processes():
    (check,) = probe_checks([configuration(n, 80 / n) for n in range(1, 9)])
    assert (check["pearson"], check["spearman"]) == pytest.approx((-1, -1))
    assert len(next(iter(probe_chart(check["rows"], {"one": "red"})["datasets"].values()))) == 8
    (unrelated,) = probe_checks([configuration(n, 2 + abs(n - 4.5)) for n in range(1, 9)])
    assert unrelated["spearman"] == pytest.approx(0)
    assert probe_checks([configuration(n, 1) for n in range(1, 8)]) == []
