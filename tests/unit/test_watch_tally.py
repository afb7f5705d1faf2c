"""What `watch` counts and concludes, from events with a clock of their own."""

import os
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loaderbench.diagnosis import advice, counts
from loaderbench.diagnosis.detectors.causes import causes_of
from loaderbench.diagnosis.events import (
    DECODING,
    BatchNotes,
    DatasetFacts,
    Delivery,
    Place,
    Sampling,
    Site,
    Start,
)
from loaderbench.diagnosis.evidence import memory as memory_growth
from loaderbench.diagnosis.evidence.loaders import job_of
from loaderbench.diagnosis.evidence.steps import StepTimes, stalls_of
from loaderbench.diagnosis.evidence.tally import MOST_KEPT_EPOCHS, MOST_OPEN_EPOCHS, JobTally
from loaderbench.diagnosis.evidence.timeline import BINS, IN_USE, Timeline
from loaderbench.diagnosis.evidence.waiting import waiting_of
from loaderbench.diagnosis.inspection.open_files import file_positions, moved_file
from loaderbench.diagnosis.recording.input_lines import _lines_behind


class Job:
    def __init__(self):
        self.tally, self.now, self.epochs = JobTally(0), 0.0, {}

    def epoch(
        self, line="train.py:1", rank=0, batches=10, wait_s=0.0, start_s=0.0, step_s=1.0, **others
    ):
        number = self.epochs[line, rank] = self.epochs.get((line, rank), -1) + 1
        epoch, within = hash((line, number)), others.pop("within", lambda: None)
        facts = Sampling(), DatasetFacts(), number, 0, {}, False
        self.tally.add(
            str(rank), Start(epoch, Site((line,)), self.now, rank, 2, 2, False, 4, *facts)
        )
        for batch in range(batches):
            self.now += (waited_s := wait_s if batch else start_s)
            notes, trains = BatchNotes(0, 0, 4, fetch_s=3, cpu_s=3), "train" in line
            signs = trains and batch > 0, not trains, batches
            self.tally.add(
                str(rank), Delivery(epoch, self.now, waited_s, 0, *signs, notes, **others)
            )
            self.now += step_s
            if batch == 3:
                within()

    def row(self):
        return job_of(self.tally).loaders[0].rows()[0]

    def waiting(self, **facts):
        return replace(waiting_of(job_of(self.tally).loaders), **facts)

    def causes(self, **facts):
        return {each.name: each for each in causes_of(self.waiting(**facts))}


def test_starts_are_apart_and_validation_in_mid_epoch_is_no_step():
    (job := Job()).epoch(wait_s=1, start_s=6, within=lambda: job.epoch("val.py:2", batches=50))
    row = job.row()
    assert (row.samples, row.start_share) == (40, pytest.approx(6 / 26, abs=0.01))
    assert row.wait_share == pytest.approx(15 / 26, abs=0.01)


def test_a_first_start_is_no_reason_for_advice_and_later_ones_are():
    (job := Job()).epoch(start_s=10)
    assert job.waiting().share == 0
    job.epoch(start_s=10)
    assert "persistent_workers=True" in job.causes()["restarting_workers"].cure
    job.waiting().tally.changed.add("dataset.mosaic")
    assert "persistent_workers" not in job.causes()["restarting_workers"].cure


def test_the_slowest_rank_is_the_one_that_waits_and_gets_the_workers_that_it_needs():
    (job := Job()).epoch(rank=0, step_s=2, batches=100)
    job.epoch(rank=1, wait_s=1, batches=100)
    assert (job.waiting().tally.start.rank, job.waiting().ceiling) == (
        1,
        pytest.approx(2, abs=0.02),
    )
    assert "num_workers=4" in job.causes(cores=8, idle_cores=6)["few_workers"].cure
    assert "few_workers" not in job.causes(cores=2)


def test_another_file_under_a_closed_one_s_descriptor_has_not_moved(tmp_path):
    for name in ("first", "second"):
        (tmp_path / name).write_bytes(b"abc")
    with open(tmp_path / "first", "rb", 0) as file, open(tmp_path / "second", "rb", 0) as other:
        before = {key: at for key, at in file_positions().items() if key[0] == file.fileno()}
        file.read(1)
        assert moved_file(before) == "first"
        other.read(2)
        os.dup2(other.fileno(), file.fileno())
        assert moved_file(before) == ""


def test_what_was_just_tried_is_not_advised():
    (job := Job()).epoch(wait_s=1, batches=100)
    job.waiting().tally.seconds_by_place.update({Place("a.py:3", "Resize", is_pillows=True): 9})
    assert "faster(loader)" in job.causes()["pillow_work"].cure
    assert list(job.causes(has_tried_faster=True)) == ["costliest_place"]


@pytest.mark.parametrize(
    ("library", "decoding_cure", "cache_cure"),
    [("datasets", "select_columns", "faster(loader"), ("ultralytics", "`imgsz`", "cache='ram'")],
)
def test_a_cure_is_one_that_the_library_allows(library, decoding_cure, cache_cure):
    (job := Job()).epoch(wait_s=1, batches=100)
    tally = job.waiting().tally
    tally.seconds_by_place.update({Place("a.py:3", "cv2.imdecode", DECODING): 9})
    tally.dataset.length, tally.dataset.libraries = 400, {library}
    tally.contents.update({counts.TRACED: 1, counts.DECODES: 4, counts.DECODED_BYTES: 900})
    tally.contents.update({counts.DECODED_VALUES: 900, counts.DELIVERED_VALUES: 100})
    assert decoding_cure in job.causes()["excess_decoding"].cure
    assert cache_cure in job.causes()["repeated_work"].cure


@given(st.floats(0.05, 0.99))
def test_the_headline_s_figures_follow_from_each_other(share):
    (job := Job()).epoch(wait_s=1)
    percent, times = re.findall(r"[\d.]*\d", advice.headline(job.waiting(share=share)))
    assert float(times) == pytest.approx(100 / (100 - int(percent)), abs=0.006)
    assert job.waiting(share=share).gain(1) == pytest.approx(float(times), abs=0.006)


@pytest.mark.parametrize(("are_coupled", "stalls"), [(True, 6), (False, 1)])
def test_stalls_of_ranks_at_different_steps_add_up_if_all_wait_for_each(are_coupled, stalls):
    ranks = [StepTimes() for _rank in range(6)]
    for step in range(120):
        for rank, times in enumerate(ranks):
            waited_s = 1.0 * (step % 24 == 4 * rank)
            times.add(1 + are_coupled * ((step % 4 == 0) - waited_s), waited_s, has_stepped=True)
    assert stalls_of(ranks) == pytest.approx(stalls)


def test_batches_that_are_fetched_in_bursts_share_their_step():
    times = StepTimes()
    for _epoch in range(10):
        times.begin_epoch()
        for batch in range(1, 64):  # the last burst is trained on after the epoch's last batch
            times.add(16 * 0.023 * (batch % 16 == 0), 0, has_stepped=batch % 16 == 0)
    assert (times.batch_s(), times.busy_s(640)) == pytest.approx((0.023, 640 * 0.023))


def test_a_wait_during_which_the_gpu_is_busy_loses_nothing():
    (job := Job()).epoch(wait_s=1, device_s=(1, 0))
    assert (job.row().wait_share > 0.3, job.row().gpu_idle_share) == (True, 0)
    assert (job.waiting().share, job.row().step_s) == (0, 2)


@pytest.mark.parametrize(
    ("source", "wanted"),
    [
        ("x, y = load()\nlog(x)\nloss = model(x)\nsave(loss)", {1}),
        ("for rows in files:\n    x = stack(\n        rows)\n    model(x)\n    wait()", {1, 2, 3}),
        ("self.a = f()\nself.b = g()\nparts.append(self.a)\nmodel(parts)", {1, 3}),
    ],
)
def test_the_lines_that_make_a_model_s_input_are_found(tmp_path, source, wanted):
    (file := tmp_path / "train.py").write_text(source)
    (line,) = (n for n, text in enumerate(source.splitlines(), 1) if "model(" in text)
    assert _lines_behind(str(file), line) == wanted


def test_memory_levels_off_over_many_epochs():
    job = Job()
    for _epoch in range(3000):
        job.epoch(batches=3)
    (tally,) = job_of(job.tally).loaders[0].ranks
    assert len(tally.kept) <= MOST_KEPT_EPOCHS
    assert len(job.tally._processes["0"].positions) <= MOST_OPEN_EPOCHS
    assert (tally.samples, len(tally.timeline.bins)) == (36_000, BINS)


@given(st.lists(st.floats(0, 500), max_size=30))
def test_a_timeline_loses_no_time_as_it_widens(lengths):
    timeline, now = Timeline(0), 0
    for seconds in lengths:
        timeline.add(IN_USE, now := now + seconds, seconds)
    assert sum(each[IN_USE] for each in timeline.bins) == pytest.approx(now, abs=1e-6)


@pytest.mark.parametrize(
    ("megabytes", "grows"),
    [
        (lambda n: 3 * n, True),
        (lambda n: 3 * min(n, 70), False),
        (lambda n: 300 - 300 * 0.97**n, False),
    ],
)
def test_memory_that_levels_off_is_no_leak(monkeypatch, megabytes, grows):
    memory = memory_growth.MemoryGrowth()
    monkeypatch.setattr(memory_growth, "INTERVAL_S", 0)
    for number in range(100):
        monkeypatch.setattr(
            memory_growth, "_bytes_of", lambda *_, n=number: 1e6 * (1 + megabytes(n))
        )
        monkeypatch.setattr(memory_growth, "time", SimpleNamespace(monotonic=lambda n=number: n))
        memory.read([1], number, 1)
    assert bool(memory.growing(24e6)) == grows
