"""Each detector finds its fault in made-up events, and nothing in those of a healthy twin."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.diagnosis import counts
from loaderbench.diagnosis.detectors import detectors
from loaderbench.diagnosis.events import (
    DROPPED,
    Crash,
    DatasetFacts,
    Place,
    Request,
    Sampling,
    Stuck,
    Swallowed,
)
from loaderbench.diagnosis.evidence.memory import Growth
from recorded import BATCH, Recorded, drew, shuffled

STREAM, RANDOM = Sampling("stream"), Sampling(is_random=True, batch_size=BATCH)
CASES = {}


def case(function):
    """Takes a job that has its detector's fault if it is told to, by the detector's name."""
    CASES[function.__name__] = function
    return function


def two_epochs(job, of_epoch=lambda _number: {}):
    for number in range(2):
        job.epoch(**{"keys": shuffled(number), "sampling": RANDOM} | of_epoch(number))


def with_contents(job, contents):
    job.epoch(shuffled(0), notes={"contents": {counts.BATCHES: 1} | contents})


def with_validation(job, **facts):
    for number in range(2):
        job.epoch(shuffled(number), dataset=DatasetFacts(96, classes={"a": 0, "b": 1}))
        options = {"sample": lambda key: (-1 - key,)} | facts
        job.epoch(range(96), "val.py:2", **options)


@case
def coverage(job, is_faulty):
    job.epoch(shuffled(0)[: 80 if is_faulty else 96])


@case
def repeated_ranks(job, is_faulty):
    for rank in range(2):
        sampling = Sampling() if is_faulty else Sampling(replicas=2, replica=rank)
        job.epoch(shuffled(0)[rank :: 2 - is_faulty], rank=rank, ranks=2, sampling=sampling)


@case
def repeated_streams(job, is_faulty):
    twice = [key for first in range(0, 48, BATCH) for key in [*range(first, first + BATCH)] * 2]
    job.epoch(twice if is_faulty else range(96), workers=2, sampling=STREAM)


@case
def unequal_ranks(job, is_faulty):
    job.epoch(range(48), ranks=2, sampling=STREAM)
    job.epoch(range(48, 96 + BATCH * is_faulty), rank=1, ranks=2, sampling=STREAM)


@case
def length(job, is_faulty):
    two_epochs(job, lambda _number: {"sampling": STREAM, "length": 20 if is_faulty else 12})


@case
def order(job, is_faulty):
    two_epochs(job, lambda number: {"keys": shuffled(0 if is_faulty else number)})


@case
def stale_workers(job, is_faulty):
    def of_epoch(number):
        seen = 0 if is_faulty else number
        return {
            "workers": 1,
            "is_persistent": True,
            "epoch_values": {"dataset.epoch": number},
            "probes": [drew(None, epoch_values={"dataset.epoch": seen})],
            "sample": lambda key: (key, seen),
        }

    two_epochs(job, of_epoch)


@case
def cycle(job, is_faulty):
    job.epoch(shuffled(0), sampling=RANDOM, delivery={"is_cycled": is_faulty})


@case
def random_numbers(job, is_faulty):
    job.epoch(shuffled(0), workers=2, probes=[drew(1), drew(1 if is_faulty else 50)])


@case
def frozen_augmentation(job, is_faulty):
    reseeded = ["torch"] * is_faulty
    two_epochs(job, lambda number: {"probes": [drew(9 * number, reseeded=reseeded)]})


@case
def in_place(job, is_faulty):
    probes = [drew(None, changed_in_place="dataset.rows" * is_faulty)]
    two_epochs(job, lambda number: {"probes": probes, "sample": lambda key: (key, number)})


@case
def validation_augmented(job, is_faulty):
    with_validation(job, sample=lambda key: (-1 - key, is_faulty and job.now))


@case
def validation_overlap(job, is_faulty):
    with_validation(job, sample=lambda key: (key + (80 if is_faulty else 96),))


@case
def class_numbers(job, is_faulty):
    with_validation(job, dataset=DatasetFacts(96, classes={"b": 0 if is_faulty else 1}))


@case
def nan(job, is_faulty):
    with_contents(job, {f"{counts.NAN}:batch[0]": 1} if is_faulty else {})


@case
def pixel_scale(job, is_faulty):
    with_contents(
        job, {counts.IMAGE_BATCHES: 4, f"{counts.WRONG_SCALE}:odd": 3 if is_faulty else 1}
    )


@case
def blended_masks(job, is_faulty):
    with_contents(
        job, {f"{counts.MASK_BATCHES}:m": 4, f"{counts.BLENDED}:m": 3 if is_faulty else 1}
    )


@case
def token_labels(job, is_faulty):
    masked = 3 * is_faulty
    with_contents(job, {counts.ROWS: 8, counts.MASKED_ROWS: masked, counts.CAUSAL_ROWS: 8 - masked})


@case
def padding(job, is_faulty):
    with_contents(job, {counts.PLACES: 100, counts.TOKENS: 40 if is_faulty else 90})


@case
def shared_file(job, is_faulty):
    moved = {"shared_file": "rows.bin" * is_faulty}
    two_epochs(job, lambda number: {"delivery": moved, "sample": lambda key: (key, number)})


@case
def one_core(job, is_faulty):
    job.epoch(
        shuffled(0), workers=2, probes=[drew(None, cores=[n * (not is_faulty)]) for n in (0, 1)]
    )


@case
def memory(job, is_faulty):
    job.epoch(shuffled(0), workers=1)
    ((tally,),) = job.tally.loaders().values()
    tally.memory.growing = lambda _least: Growth(10**8, 1000) if is_faulty else None


@case
def hangs(job, is_faulty):
    job.epoch(shuffled(0), is_left=True)
    job.tally.add("0", Request(0, 60 if is_faulty else 6))
    job.tally.add("a worker", Stuck(Place("data.py:7 in load", "socket.recv")))


def counted(name, faulty, healthy):
    """A case for a detector that reads only what was counted in the batches."""
    CASES[name] = lambda job, is_faulty: with_contents(job, healthy | (faulty if is_faulty else {}))


counted("start_tokens", {f"{counts.TWO_STARTS}:1": 8}, {counts.STARTED_ROWS: 8})
counted("shifted_labels", {counts.MODEL_SHIFTS: 1}, {counts.ROWS: 8, counts.SHIFTED_ROWS: 8})
counted("labelled_padding", {counts.LABELLED_PADDING: 6}, {counts.ROWS: 8})
counted("truncation", {counts.ENDED_ROWS: 4}, {counts.CAUSAL_ROWS: 8, f"{counts.CUT_ROWS}:64": 4})
counted("misplaced_masks", {counts.MISPLACED_MASKS: 3}, {counts.FITTING_MASKS: 4})
counted("empty_masks", {f"{counts.EMPTY_MASKS}:m": 8}, {f"{counts.MASKS}:m": 8})
counted("still_clips", {counts.STILL_CLIPS: 8}, {counts.CLIPS: 8})
counted("sample_rates", {f"{counts.SAMPLE_RATE}:8000": 4}, {f"{counts.SAMPLE_RATE}:16000": 4})
counted(
    "boxes",
    {f"{counts.OUTSIDE}:xyxy": 4},
    {counts.BOXES: 8} | {f"{counts.OUTSIDE}:{form}": 5 for form in ("yxyx", "xywh", "cxcywh")},
)


def with_images(job, of_training, of_validation):
    job.epoch(shuffled(0), notes=of_training)
    job.epoch(range(96), "val.py:2", sample=lambda key: (-1 - key,), notes=of_validation)


@case
def validation_scale(job, is_faulty):
    scales = "normalised", "from 0 to 1" if is_faulty else "normalised"
    with_images(job, *({"contents": {f"{counts.SCALE}:{each}": 1}} for each in scales))


@case
def channel_order(job, is_faulty):
    def notes(red, blue, *names):
        sums = {counts.RED: 8 * red, counts.BLUE: 8 * blue, counts.RED_BLUE_SQUARES: 8 * 0.02}
        return {"contents": sums | {counts.IMAGES: 8}, "names": frozenset(names)}

    with_images(
        job, notes(0.4, 0.5, "imread") if is_faulty else notes(0.5, 0.4, "imread"), notes(0.5, 0.4)
    )


@case
def shared_transform(job, is_faulty):
    line = f"{Path(__file__).parents[1]}/workflow/in_env/watch/data_jobs.py"
    job.epoch(shuffled(0), f"{line}:1 train", probes=[drew(None)], dataset=DatasetFacts(96, base=1))
    other = DatasetFacts(96, base=1 if is_faulty else 2)
    job.epoch(range(96), "val.py:2", sample=lambda key: (-1 - key,), dataset=other)


@case
def targets_left_behind(job, is_faulty):
    for number in range(2):
        facts = DatasetFacts(96, random_steps=["RandomHorizontalFlip"])
        job.epoch(shuffled(number), sample=lambda key, n=number: (key, n), dataset=facts)
    ((tally,),) = job.tally.loaders().values()
    for number, worker in enumerate(each.first_worker for each in tally.kept):
        target = 1 if is_faulty else 1 + number
        worker.fingerprints = [each._replace(target=target) for each in worker.fingerprints]


@case
def swallowed_errors(job, is_faulty):
    error = Swallowed("data.py:9", DROPPED, "OSError: no such file", "read")
    job.epoch(shuffled(0), notes={"swallowed": [error] * is_faulty})


@case
def stream_split_twice(job, is_faulty):
    sampling = Sampling("stream", is_split_by_accelerate=True)
    job.epoch(
        range(96), ranks=2, sampling=sampling, dataset=DatasetFacts(own_share="x" * is_faulty)
    )


@case
def reshuffled_order(job, is_faulty):
    job.epoch(shuffled(0), sampling=Sampling("own", reshuffled="Curriculum" * is_faulty))


@case
def seeds_of_ranks(job, is_faulty):
    for rank in range(2):
        sampling, probes = Sampling(replicas=2, replica=rank), [drew(1 if is_faulty else 9 * rank)]
        job.epoch(shuffled(0)[rank::2], rank=rank, ranks=2, sampling=sampling, probes=probes)


@case
def class_mix(job, is_faulty):
    job.epoch(shuffled(0))
    ((tally,),) = job.tally.loaders().values()
    tally.labels = [[first if is_faulty else n for n in range(8)] for first in range(8)]


@case
def resuming(job, is_faulty):
    for number in range(2):
        skipped = 6 if is_faulty or not number else 0
        job.epoch(shuffled(number)[BATCH * skipped :], sampling=Sampling("choice", skipped=skipped))


@case
def forked_decoder(job, is_faulty):
    job.epoch(shuffled(0), workers=2, is_left=True)
    job.tally.add("0", Crash(0, "DataLoader worker exited unexpectedly", "VideoReader" * is_faulty))


def test_every_detector_has_a_case():
    assert CASES.keys() == detectors().keys()


@pytest.mark.parametrize("is_faulty", [True, False])
@pytest.mark.parametrize("name", CASES)
def test_only_its_own_detector_finds_a_fault(name, is_faulty):
    CASES[name](job := Recorded(), is_faulty)
    assert [each.detector for each in job.findings()] == [name] * is_faulty


@given(st.integers(16, 300), st.integers(2, 6), st.booleans(), st.booleans())
def test_distributed_sampling_is_a_fault_only_if_it_is_done_twice(samples, ranks, drops, twice):
    keys, job = random.Random(samples).sample(range(samples), samples), Recorded()
    keys = keys[: samples - samples % ranks] if drops else keys + keys[: -samples % ranks]
    for rank in range(ranks):
        sampling = Sampling(sharers=1 + twice, replicas=ranks, replica=rank, drops_last=drops)
        share = keys[rank::ranks][:: ranks if twice else 1]
        job.epoch(share, rank=rank, ranks=ranks, sampling=sampling, dataset=DatasetFacts(samples))
    assert ["out twice" in each.text for each in job.findings()] == [True] * twice
