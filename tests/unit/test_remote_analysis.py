import pytest

from loaderbench.analysis.remote import compare_ways, sweeps, total_s
from loaderbench.analysis.report.line_chart import line_chart
from loaderbench.analysis.report.ways_chart import ways_chart
from loaderbench.model.storages import LinkSettings, Storage
from rows import loader_row


def row(way, rate, copy_s=None, spread=0.01, **others):
    rates, access = (rate / (1 + spread), rate, rate * (1 + spread)), "copy" if copy_s else "direct"
    return loader_row(
        *rates,
        way=way,
        access=access,
        copy_s=copy_s,
        first_epoch_samples_per_s=rate,
        full_samples=1000,
        **others,
    )


def test_lines_cross_where_the_copy_has_paid_for_itself():
    copied, streamed = row("copy first", 1000, copy_s=30), row("streaming", 250)
    (comparison,) = compare_ways(
        [row("streaming", 100), streamed, row("files on demand", 50), copied]
    )
    assert comparison.rows[:2] == [copied, streamed]
    assert [each.epochs for each in comparison.crossings] == pytest.approx([10, 30 / 19, 1])
    assert [total_s(copied, 10), total_s(streamed, 10)] == pytest.approx([40, 40])
    assert ways_chart(comparison, {"one": "red"})["encoding"]["x"]["scale"]["domain"] in (
        [1, 15],
        [1, 16],
    )


def test_ways_are_drawn_at_their_ranked_rates_and_not_at_those_of_a_cached_sample():
    cached = row("streaming", 900, projected_samples_per_s=100, projected_from="uncached")
    (comparison,) = compare_ways([cached, row("files on demand", 200), row("copy first", 400, 1)])
    assert comparison.rows[-1] is cached
    assert total_s(cached, 2) == pytest.approx(20)


def test_rates_within_noise_have_no_crossing():
    (comparison,) = compare_ways(
        [row("copy first", 102, 30, 0.1), row("streaming", 100, None, 0.1)]
    )
    assert comparison.crossings[0].epochs is None


def test_a_sweep_is_links_that_differ_in_round_trip_alone():
    links = {"a": (1, 100), "b": (10, 100), "c": (30, 100), "thin": (99, 5)}
    storages = {
        n: Storage(n, "emulated", emulate=LinkSettings(r, b)) for n, (r, b) in links.items()
    }
    rows = [row("streaming", 100, storage=name) for name in links]
    (sweep,) = sweeps(rows, storages)
    assert [rtt_ms for rtt_ms, _row in sweep] == [1, 10, 30]
    layers = line_chart(sweep, "round trip", {"one": "red"})["layer"]
    assert len(layers) == 2
    assert layers[0]["encoding"]["x"]["axis"]["values"] == [1, 10, 30]
    assert list(sweeps(rows[1:], storages)) == []
