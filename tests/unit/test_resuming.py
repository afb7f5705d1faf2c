import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.analysis.advice import advice
from loaderbench.analysis.resume_rows import growth
from loaderbench.analysis.verdict.resuming import FINDINGS, compare
from loaderbench.errors import UserError
from loaderbench.model.resuming import FEWEST_BATCHES, STOPS, Restart
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.plan import Plan
from rows import filled, loader_row, tables_with
from runs import ROOT


def dealt(order, ranks, size):
    """As DistributedSampler pads and deals them."""
    order = order + (order * ranks)[: -len(order) % ranks]
    shares = [order[rank::ranks] for rank in range(ranks)]
    return [[each[n : n + size] for n in range(0, len(each), size)] for each in shares]


@st.composite
def interrupted(draw):
    ranks, size = draw(st.integers(1, 3)), draw(st.integers(1, 5))
    count = draw(st.integers(12 * ranks * size, 200))
    order = random.Random(count).sample(range(count), count)
    return order, size, dealt(order, ranks, size), draw(st.integers(3, 6))


def found(whole, stop, after):
    result = compare([whole], [each[:stop] for each in whole], [after])
    assert result.finding in FINDINGS
    return result.finding, result.lost, result.repeated, result.same_order


@given(interrupted())
def test_going_on_from_the_stop_is_exact_whatever_the_padding(case):
    _order, _size, whole, stop = case
    assert found(whole, stop, [each[stop:] for each in whole]) == ("exact", 0, 0, True)
    backwards = [each[stop:][::-1] for each in whole]
    assert found(whole, stop, backwards) == ("other order", 0, 0, False)


@given(interrupted(), st.sampled_from([-2, -1, 1, 2, 3]))
def test_a_shift_is_counted_and_named(case, shift):
    _order, size, whole, stop = case
    name = {-2: "repeats", -1: "off by a batch", 1: "off by a batch"}.get(shift, "dropped prefetch")
    samples = shift * size * len(whole)
    wanted = name, max(0, samples), max(0, -samples), False
    assert found(whole, stop, [each[stop + shift :] for each in whole]) == wanted


@given(interrupted())
def test_a_restart_from_zero_an_early_end_and_a_lost_buffer(case):
    order, size, whole, stop = case
    done = stop * size * len(whole)
    assert found(whole, stop, whole) == ("from the start", 0, done, False)
    assert found(whole, stop, [[] for _rank in whole])[:3] == ("ends at once", len(order) - done, 0)
    gone = set(order[done + size * len(whole) :: 7])
    rest = [[[n for n in batch if n not in gone] for batch in each[stop:]] for each in whole]
    assert found(whole, stop, rest) == ("lost buffer", len(gone), 0, False)


@given(interrupted(), st.integers(1, 2))
def test_other_ranks_may_pad_anew_but_not_repeat_a_batch(case, more):
    order, size, whole, stop = case
    ranks, done = len(whole) + more, stop * size * len(whole)
    assert found(whole, stop, dealt(order[done:], ranks, size)) == ("complete", 0, 0, None)
    assert found(whole, stop, dealt(order[done - ranks :], ranks, size))[:3] == (
        "repeats",
        0,
        ranks,
    )


def test_another_shuffle_after_the_restart_loses_as_many_as_it_repeats():
    whole, other = dealt([*range(20)], 1, 2), dealt([*range(20)][::-1], 1, 2)
    assert found(whole, 3, [other[0][3:]]) == ("loses and repeats", 6, 6, False)


@given(st.integers(FEWEST_BATCHES, 10**6))
def test_the_stops_differ_and_leave_a_batch_to_come(batches):
    early, midway, late, _second = (stop.batches(batches) for stop in STOPS)
    assert 2 <= early < midway < late < batches


@pytest.mark.parametrize(
    ("resume_s", "replay_s", "wanted"),
    [
        ((1, 1), (2, 10), 0),
        ((2, 10), (2, 10), 1),
        ((0.1, 0.3), (0.2, 0.9), None),
        ((5, 6), (5, 8), None),
    ],
)
def test_growth_is_a_share_of_a_replay_s_and_needs_a_long_enough_epoch(resume_s, replay_s, wanted):
    times = zip(("early", "late"), resume_s, replay_s, strict=True)
    assert growth([filled(Restart, stop=s, resume_s=a, replay_s=b) for s, a, b in times]) == wanted


def test_must_resume_passes_over_a_faster_loader_and_may_leave_no_answer():
    fast, slow = loader_row(900, 910, 920, loader="fast"), loader_row(100, 101, 102, loader="slow")
    fast.entry.fails_to_resume = True
    answer = advice(tables_with(summary=[fast, slow])).first
    assert answer.choice is slow
    assert "fast was the fastest, but was not shown to resume exactly." in answer.remarks()
    slow.entry.fails_to_resume = True
    assert advice(tables_with(summary=[fast, slow])) is None


def plan_of(**experiments):
    shared = {"datasets": ["random"], "loaders": ["pytorch"]}
    return Plan(load_config({"defaults": shared, "experiments": experiments}, [ROOT]))


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"consumer": "resnet18"}, "consumer: this key is for experiments with study: loading"),
        ({"max_batches": 5}, "max_batches: the resume study runs whole epochs on one node"),
        ({"finalists": 2}, "finalists: this key is for experiments with study: tuning"),
    ],
)
def test_a_key_that_the_study_would_ignore_is_refused(keys, cause):
    with pytest.raises(UserError, match=cause):
        plan_of(mine={"study": "resume"} | keys)


def test_must_resume_shares_the_study_s_records_whatever_the_consumer_or_the_way():
    asking = {"must_resume": True, "recipes": ["tuned"], "consumer": "emulated-a100", "epochs": 5}
    plan = plan_of(
        study={"study": "resume"}, mine=asking | {"storages": ["minio"], "access": ["copy"]}
    )
    assert [each.recipe for each in plan.resumed.values()] == ["stock", "tuned"]
    assert plan.rows[0].resumes == plan.resumes[1].resumes


def test_the_tuner_tries_each_recipe_s_state_once():
    plan = plan_of(mine={"study": "tuning", "must_resume": True})
    (candidates,) = plan.tunings.values()
    assert len(candidates) > len({each.resumes[0] for each in candidates}) == len(plan.resumed) == 2
