"""Batches of like length, and the share of padding."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.loaders.by_length import by_length
from loaderbench.model.store import Index
from loaderbench.model.trials import EpochNotes
from loaderbench.workloads.lengths import padding_share, usual_longest
from loaderbench_runtime.spec import LoadSpec


def share_of(batches, lengths):
    index = Index(extents={"tokens": lengths}, target=[""] * len(lengths))
    epoch = EpochNotes(ids=[n for b in batches for n in b], batch_sizes=list(map(len, batches)))
    spec = LoadSpec("stock", "examples", 2, 0, 0, len(lengths), "captions", True, medium="examples")
    return padding_share([epoch], index, spec)


@given(st.lists(st.integers(1, 99), max_size=200), st.integers(1, 9), st.integers(1, 4))
def test_every_sample_comes_once_and_a_pool_s_batches_do_not_overlap(lengths, size, pool):
    order = list(by_length(range(len(lengths)), lengths.__getitem__, size, random.Random(0), pool))
    assert sorted(order) == list(range(len(lengths)))
    whole = [lengths[n] for n in order[: len(order) - len(order) % size]]
    for start in range(0, len(whole), pool * size):
        batches = np.reshape(whole[start : start + pool * size], (-1, size)).tolist()
        assert [n for batch in sorted(batches) for n in batch] == sorted(np.ravel(batches))


def test_padding_is_counted_to_each_batch_s_longest():
    assert share_of([[0, 1], [2]], [2, 8, 4]) == pytest.approx(1 - 14 / 20)


def test_it_pads_under_a_tenth_of_lengths_from_2_to_25_seconds():
    lengths = np.random.default_rng(0).integers(200, 2500, 3200).tolist()
    order = list(by_length(range(3200), lengths.__getitem__, 16, random.Random(0)))
    assert share_of(np.reshape(order, (-1, 16)).tolist(), lengths) < 0.1
    assert share_of(np.arange(3200).reshape(-1, 16).tolist(), lengths) > 0.4


def test_the_usual_longest_of_a_batch_is_that_of_many_draws():
    lengths = [0, 1, 2, 3, 10]  # the first is left out by a class filter
    drawn = np.random.default_rng(0).choice(lengths[1:], (100_000, 3)).max(axis=1)
    assert usual_longest(lengths, 3) == pytest.approx(drawn.mean(), rel=0.01)
