"""Loaders whose true rate at the full size is known, since their epochs are made by formula."""

import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.analysis.verdict.projection import full_size, project
from loaderbench.analysis.verdict.shuffling import projected_dependence
from loaderbench.harness.trial.shuffle import shuffle_quality
from loaderbench.model.declarations import LoaderDeclaration, ShuffleBuffer
from loaderbench.model.records import Host
from loaderbench.model.storages import Storage
from loaderbench.model.trials import Conditions, Epoch, RankEpoch, Shuffle, TrialRecord, TrialSpec
from rows import filled, manifest

PHOTOS = manifest(samples=768, bytes=768 * 10**5, available=7680, skipped=[], synthetic=False)
PLAIN = LoaderDeclaration(env="", format="files", recipes={})


def epoch(waits, **counters):
    ranks = [RankEpoch([64] * 12, waits)]
    return filled(Epoch, samples=768, elapsed_s=sum(waits), ranks=ranks, counters=counters)


def record(first, later, small, **spec):
    return filled(
        TrialRecord,
        spec=filled(TrialSpec, workers=1, storage=Storage("local", "local"), **spec),
        host=filled(Host, memory_gib=16),
        samples=768,
        epochs=[first, later],
        small_epochs_s=small,
    )


def steady(fixed_s, rate):
    return [fixed_s + 64 / rate, *[64 / rate] * 11]


@given(st.floats(0, 2), st.floats(50, 1000), st.booleans())
def test_the_fixed_cost_is_paid_once_and_a_queue_is_no_speed(fixed_s, rate, queues):
    waits = steady(fixed_s, rate)
    waits = [sum(waits), *[1e-6] * 11] if queues else waits
    found = project(record(epoch(waits), epoch(waits), [fixed_s + 16 / rate] * 3), PHOTOS, PLAIN, 0)
    assert found.samples_per_s == pytest.approx(7680 / (fixed_s + 7680 / rate), rel=1e-3)
    assert (found.full_samples, found.basis) == (7680, "steady")


def test_a_cost_of_each_batch_is_no_fixed_cost():
    found = project(record(epoch([0.1] * 12), epoch([0.1] * 12), [0.2] * 3), PHOTOS, PLAIN, 0)
    assert found.samples_per_s == pytest.approx(640)


def test_declared_slow_batches_are_a_fixed_cost():
    waits = epoch([0.2] * 5 + [0.1] * 7)
    found = project(record(waits, waits, [], warm_up_batches=5), PHOTOS, PLAIN, 0)
    assert (found.steady_per_s, found.fixed_s) == pytest.approx((640, 0.5))


def test_an_epoch_that_is_all_start_up_says_so_and_projects_nothing():
    waits = epoch(steady(3, 2000))
    found = project(record(waits, waits, [3.01] * 3), PHOTOS, PLAIN, 0)
    assert (found.basis, found.steady_per_s) == ("no steady state", None)
    assert found.samples_per_s == pytest.approx(768 / waits.elapsed_s)


@pytest.mark.parametrize(
    ("full", "read_later", "basis", "rate"),
    [
        (0, 8e7, "steady", 1000),
        (10**6, 8e7, "uncached", 200),  # past the memory
        (0, 0, "uncached", 200),  # the library kept what it read
        (768, 0, "measured", 1000),
    ],
)
def test_a_cache_counts_only_where_it_would_hold_the_full_size(full, read_later, basis, rate):
    cold, warm = (
        epoch(steady(5, 200), read_bytes=8e7),
        epoch(steady(0, 1000), read_bytes=read_later),
    )
    found = project(record(cold, warm, [5.016, 0.016, 0.016]), PHOTOS, PLAIN, full)
    assert (found.basis, found.samples_per_s) == (basis, pytest.approx(rate, rel=1e-3))


@pytest.mark.parametrize(("free", "basis"), [(10**10, "steady"), (10**8, "uncached")])
def test_a_cache_on_the_disk_holds_what_the_disk_has_room_for(free, basis):
    trial = record(epoch(steady(0, 200), bytes=8e7), epoch(steady(0, 1000), bytes=0), [0.016] * 3)
    trial.conditions = Conditions(free_scratch_bytes=free)
    assert project(trial, PHOTOS, replace(PLAIN, caches_to_disk=True), 0).basis == basis


def test_the_full_size_is_the_users_whole_source_or_what_its_filter_leaves():
    assert [full_size(0, PHOTOS), full_size(0, PHOTOS, 384), full_size(9, PHOTOS)] == [
        7680,
        3840,
        9,
    ]
    assert full_size(0, replace(PHOTOS, synthetic=True)) == 1_281_167


def dependence(count, buffer, shards):
    rng, held, order, size = random.Random(0), [], [], count // shards
    for start in rng.sample(range(0, count, size), shards):
        for each in range(start, start + size):
            held.append(each)
            if len(held) >= buffer:
                order.append(held.pop(rng.randrange(buffer)))
    order += rng.sample(held, len(held))
    return shuffle_quality([[order]], range(count), None).order_dependence


@pytest.mark.parametrize(
    ("buffer", "shards", "declared"),
    [(1000, 48, True), (100, 48, True), (30, 1, False), (57_600, 1, False)],
)
def test_a_shuffle_buffer_is_judged_at_the_full_size(buffer, shards, declared):
    trial = record(None, None, [])
    trial.shuffle = Shuffle(dependence(768, buffer, shards))
    loader = replace(PLAIN, shuffle_buffers=[ShuffleBuffer(buffer)] * declared)
    found = projected_dependence(trial, PHOTOS, loader, 57_600)
    assert found == pytest.approx(dependence(57_600, buffer, shards), abs=0.05)
