"""What `check` found, as a row of summary.csv, as lines for the terminal, and as a page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from loaderbench.analysis import wording
from loaderbench.analysis.job.page import Page, Section
from loaderbench.analysis.job.validation import class_findings
from loaderbench.commands.check.remedies import next_step, remedy_sections
from loaderbench.harness.process.counters import between, foreign_cores
from loaderbench.harness.process.host import describe_host
from loaderbench.model.consumers import IMAGE_MODELS, ConsumerSpec
from loaderbench.model.diagnoses import (
    LONGEST_BUDGET_S,
    MAIN_PROOFS,
    NO_TIME,
    CheckRow,
    Diagnosis,
)
from loaderbench.model.disturbance import FOREIGN_CORES
from loaderbench.model.environment import INHERITED
from loaderbench.model.protocol import Outcome
from loaderbench.model.records import Status

CRASHED = "The check crashed before its end, so this is no pass. The log has the cause."
REAL_EFFECTS = (
    "Your code ran for real, in several processes and more than once for some samples. What it "
    "wrote, deleted or sent has been written, deleted or sent."
)


def row_of(
    name: str,
    found: Diagnosis,
    outcome: Outcome,
    accelerator: ConsumerSpec,
    log: Path,
    budget_s: float,
) -> CheckRow:
    row = CheckRow(
        experiment="check",
        loader=name,
        status=Status.INVALID if found.faults else Status.OK,
        reason=" ".join(each.text for each in found.faults),
        repetitions=1,
        synthetic=False,
        hardware=describe_host().hardware_id,
        isolation=INHERITED,
        log=str(log),
        checked=found.checked,
        workers=found.workers,
    )
    if found.faults and not found.speed:  # it hangs
        row.checked = ""
        return row
    if not found.faults and (why := _why_no_pass(found, budget_s)):
        row.status, row.reason = why
    if found.traceback or not (speed := found.speed):
        row.status, row.reason, row.checked = *_why_no_rate(found, outcome, budget_s), ""
        return row
    for column in (
        "samples",
        "batch_size",
        "samples_per_s",
        "steady_samples_per_s",
        "setup_s",
        "first_batch_s",
        "epoch_s",
    ):
        setattr(row, column, getattr(speed, column))
    # Training pays the start of every epoch, which is negligible only in one too long to time.
    rate = (
        speed.samples_per_s if speed.epoch_s else speed.steady_samples_per_s or speed.samples_per_s
    )
    spent = between(*outcome.marks[found.first_mark :][:2])
    row.cpu_cores, row.foreign_cores = spent["cpu_s"] / spent["time_s"], foreign_cores(spent)
    row.peak_rss_bytes = outcome.peaks[found.first_mark]
    if found.has_images or accelerator.name not in IMAGE_MODELS:
        wanted = accelerator.batch_size / accelerator.step_s
        row.accelerator, row.accelerator_fed = accelerator.name, min(1, rate / wanted)
        row.cores_to_feed = wanted * row.cpu_cores / speed.samples_per_s
    return row


def _more_time(budget_s: float) -> str:
    return f"--budget-s {min(3 * budget_s, LONGEST_BUDGET_S):g}"


def _why_no_pass(found: Diagnosis, budget_s: float) -> tuple[Status, str] | None:
    if found.has_crashed:
        return Status.FAILED, CRASHED
    left = ", ".join(what for what, why in found.unproved.items() if why == NO_TIME)
    if found.is_incomplete:
        return Status.FAILED, (
            "Your code raised an error in a probe, so this is no pass. The log has the cause. If "
            f"the machine was only busy, try {_more_time(budget_s)}."
        )
    if left:
        return Status.TIMEOUT, (
            f"The time ran out before these were examined, so this is no pass: {left}. Try "
            f"{_more_time(budget_s)}."
        )
    return None


def _why_no_rate(found: Diagnosis, outcome: Outcome, budget_s: float) -> tuple[Status, str]:
    if found.traceback:
        return Status.FAILED, found.traceback.rpartition("\n")[2]
    if outcome.status == Status.FAILED:
        return Status.FAILED, f"{outcome.reason}, while {found.doing}"
    advice = f"Try {_more_time(budget_s)}"
    if "importing" in found.doing:
        advice += ', or put what trains under `if __name__ == "__main__":`'
    return Status.TIMEOUT, f"the time ran out while {found.doing}. {advice}"


def summary_lines(row: CheckRow, found: Diagnosis) -> Iterator[str]:
    assert found.speed
    assert row.peak_rss_bytes is not None
    speed, number = found.speed, wording.number
    with_starts = "over whole epochs" if speed.epoch_s else "with the start"
    overall = f"{number(speed.samples_per_s)} samples/s {with_starts}"
    if steady := speed.steady_samples_per_s:
        yield f"It gives a steady {number(steady)} samples/s, and {overall}."
    else:
        yield f"It gives {overall}. Too few batches came to show a steady rate."
    if row.accelerator:
        fed = IMAGE_MODELS.get(row.accelerator, row.accelerator)
        yield f"That feeds {row.accelerator_fed:.0%} of {fed}."
    yield f"It used {row.cpu_cores:.1f} cores and {wording.size(row.peak_rss_bytes)} of memory."
    setup = "" if found.site else f", of which your function took {speed.setup_s:.2f} s"
    yield f"The first batch came after {speed.first_batch_s:.2f} s{setup}."


def notes_of(row: CheckRow, found: Diagnosis) -> Iterator[str]:
    assert found.speed
    yield (
        f"It was timed for {found.speed.timed_s:.1f} s, in batches of {found.speed.batch_size} by "
        f"{found.speed.counted_by}. The state of the caches is unknown."
    )
    if (row.foreign_cores or 0) > FOREIGN_CORES:
        yield f"Other programs used {row.foreign_cores:.1f} cores, so the rate may be low."
    yield from found.notes


def page_of(
    subject: str, rows: Sequence[CheckRow], diagnoses: Sequence[Diagnosis], budget_s: float
) -> Page:
    page = Page("check", subject)
    for row, found in zip(rows, diagnoses, strict=True):
        name = row.loader if found.site else ""
        findings = [
            *found.findings,
            *class_findings(found.dataset, diagnoses[0].dataset, rows[0].loader),
        ]
        page.findings += [replace(each, loader=name) for each in findings]
        if found.has_crashed:
            page.failure = CRASHED
        elif row.samples_per_s is None and not found.faults:
            page.failure = f"{row.loader} has no rate: {row.reason}."
        elif row.status in (Status.FAILED, Status.TIMEOUT):
            page.failure = page.failure or row.reason
        if row.samples_per_s is None:
            page.sections.append(
                Section(row.loader, found.notes, code=found.traceback.splitlines())
            )
            continue
        if page.summary:
            page.sections.append(Section(row.loader, list(summary_lines(row, found))))
        else:
            page.summary = [f"The loader that trains is {name}."] if name else []
            page.summary += summary_lines(row, found)
        page.sections += _sections(
            row, found, f" ({name})" if rows[1:] else "", _more_time(budget_s)
        )
        of = f" of {name}" if rows[1:] else ""
        page.unproved += [f"{what}{of}: {why}" for what, why in found.unproved.items()]
        page.is_proved &= not MAIN_PROOFS & found.unproved.keys()
    page.sections.append(Section("What check did", [REAL_EFFECTS]))
    if not page.faults and not page.failure:
        page.advice = next_step(
            [each for found in diagnoses for each in found.remedies], _more_time(budget_s)
        )
    return page


def _sections(row: CheckRow, found: Diagnosis, suffix: str, more_time: str) -> Iterator[Section]:
    yield from remedy_sections(found.remedies, suffix, more_time)
    if total_s := sum(found.sample_s.values()):
        parts = [
            (f"{spent / total_s:.0%}", f"{1000 * spent:.2f} ms", name)
            for name, spent in found.sample_s.items()
        ]
        table = [("Share", "Per sample", "Part"), *parts]
        yield Section(f"Where a worker's time goes{suffix}", table=table)
    yield Section(f"How it was measured{suffix}", list(notes_of(row, found)))
