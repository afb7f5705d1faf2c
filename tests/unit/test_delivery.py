from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.loaders.contract import LoadSpec
from loaderbench.model.store import Index
from loaderbench.model.trials import EpochNotes
from loaderbench.workloads.delivery import check_delivery

COUNT = 12
INDEX = Index(
    extents={"width": [5] * COUNT, "height": [4] * COUNT}, target=[n % 3 for n in range(COUNT)]
)
SPEC = LoadSpec("stock", "decode", 64, 0, 0, COUNT, "labels", mixed_sizes=False)


def epoch(ids, targets=None, dtype="torch.uint8", shape=(3, 4, 5)):
    targets = targets or [each % 3 for each in ids]
    return EpochNotes([len(ids)], ids=list(ids), targets=targets, layouts=[(dtype, list(shape))])


@given(st.permutations(range(COUNT)))
def test_any_order_passes(ids):
    assert check_delivery([epoch(ids)], INDEX, SPEC).faults == []


@given(st.lists(st.integers(-2, COUNT + 1), max_size=20))
def test_ids_are_counted_and_not_samples(ids):
    found = check_delivery([epoch(ids)], INDEX, SPEC)
    assert found.missing == len(set(range(COUNT)) - set(ids))
    assert found.repeated == sum(ids.count(each) > 1 for each in range(COUNT))
    assert found.unknown == sum(not 0 <= each < COUNT for each in ids)
    assert bool(found.faults) == (sorted(ids) != list(range(COUNT)))


@pytest.mark.parametrize(
    ("delivered", "spec", "fault"),
    [
        (epoch(range(COUNT), [0] * COUNT), SPEC, "8 ids with a wrong target"),
        (epoch(range(COUNT), dtype="torch.float32"), SPEC, "torch.float32"),
        (epoch(range(COUNT), shape=(4, 5, 3)), SPEC, "shape (4, 5, 3), not (3, 4, 5)"),
        (epoch(range(COUNT)), replace(SPEC, transform="train"), "not (3, 224, 224)"),
        (epoch(range(COUNT)), replace(SPEC, batch_size=8), "a batch of 12 samples"),
        (epoch(range(COUNT), shape=[[3, 4, 5]] * COUNT), SPEC, "not stacked"),
    ],
)
def test_other_work_than_was_asked_is_a_fault(delivered, spec, fault):
    (found,) = check_delivery([delivered], INDEX, spec).faults
    assert fault in found


@pytest.mark.parametrize(("workers", "faults"), [(0, 1), (1, 1), (2, 0)])
def test_each_worker_may_end_on_one_short_batch(workers, faults):
    notes = replace(epoch(range(COUNT)), batch_sizes=[4, 2, 4, 2])
    notes.layouts *= 4
    assert (
        len(check_delivery([notes], INDEX, replace(SPEC, batch_size=4, workers=workers)).faults)
        == faults
    )


@pytest.mark.parametrize(
    ("shares", "padded", "fault"),
    [
        ([range(7), range(7, 12)], 0, ""),
        ([[0, 1, 2], [3, 4, 5], [6, 7, 8], [9, 10, 0], [11, 1, 2]], 3, ""),
        ([range(12), range(12)], 0, "12 ids repeated"),
        ([range(7), range(6, 12)], 0, "1 ids repeated"),
        ([range(6), range(5, 11)], 0, "1 ids missing"),
        ([range(7), range(5, 12)], 0, "2 ids repeated"),
    ],
)
def test_ranks_may_differ_in_length_or_pad_but_not_overlap(shares, padded, fault):
    found = check_delivery(list(map(epoch, shares)), INDEX, SPEC)
    assert found.padded == padded
    assert "".join(found.faults[:1]).partition(" (")[0] == fault


@given(st.sets(st.integers(0, COUNT - 1), min_size=1))
def test_a_filter_must_give_exactly_the_matching_ids(ids):
    found = check_delivery([epoch(sorted(ids))], INDEX, replace(SPEC, classes=[1]))
    assert (found.missing, found.unwanted) == (
        len({1, 4, 7, 10} - ids),
        len(ids - {1, 4, 7, 10}),
    )


@pytest.mark.parametrize(
    ("delivered", "max_batches", "fault"),
    [
        (epoch([5, 2]), 1, ""),
        (epoch([5, 5]), 1, "1 ids repeated"),
        (epoch([5, 2], [0, 2]), 1, "1 ids with a wrong target"),
        (epoch([5, 2]), 2, "10 ids missing"),
    ],
)
def test_only_a_cut_off_that_was_reached_excuses_missing_ids(delivered, max_batches, fault):
    faults = check_delivery([delivered], INDEX, SPEC, max_batches).faults
    assert "".join(faults).partition(" (")[0] == fault
