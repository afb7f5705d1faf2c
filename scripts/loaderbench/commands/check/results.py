"""What `check` found, as a row of summary.csv, as lines for the terminal, and as a page."""

from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean

from loaderbench.analysis import wording
from loaderbench.analysis.cautions import FOREIGN_CORES
from loaderbench.analysis.csv_files import write_csv
from loaderbench.analysis.report.environment import templates
from loaderbench.harness.process.counters import between, foreign_cores
from loaderbench.harness.process.host import describe_host
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.diagnoses import CheckRow, Diagnosis, Remedy
from loaderbench.model.environment import INHERITED
from loaderbench.model.protocol import Outcome
from loaderbench.model.records import Status, write_text


def row_of(
    name: str, found: Diagnosis, outcome: Outcome, accelerator: ConsumerSpec, log: Path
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
    if found.has_crashed and not found.faults:
        row.status, row.reason = Status.FAILED, found.conclusion
    if found.traceback or not (speed := found.speed):
        row.status, row.reason, row.checked = *_why_no_rate(found, outcome), ""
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
    spent = between(*outcome.marks[:2])
    row.cpu_cores, row.peak_rss_bytes = spent["cpu_s"] / spent["time_s"], outcome.peaks[0]
    row.foreign_cores, wanted = foreign_cores(spent), accelerator.batch_size / accelerator.step_s
    row.accelerator, row.accelerator_fed = accelerator.name, min(1, rate / wanted)
    row.cores_to_feed = wanted * row.cpu_cores / speed.samples_per_s
    return row


def _why_no_rate(found: Diagnosis, outcome: Outcome) -> tuple[Status, str]:
    if found.traceback:
        return Status.FAILED, found.traceback.rpartition("\n")[2]
    if outcome.status == Status.FAILED:
        return Status.FAILED, f"{outcome.reason}, while {found.doing}"
    advice = "Raise --budget-s"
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
    yield (
        f"That feeds {row.accelerator_fed:.0%} of {row.accelerator}. It used {row.cpu_cores:.1f} "
        f"cores and {wording.size(row.peak_rss_bytes)} of memory."
    )
    yield (
        f"The first batch came after {speed.first_batch_s:.2f} s, of which your function took "
        f"{speed.setup_s:.2f} s."
    )


def notes_of(row: CheckRow, found: Diagnosis) -> Iterator[str]:
    assert found.speed
    yield (
        f"It was timed for {found.speed.timed_s:.1f} s, in batches of {found.speed.batch_size} by "
        f"{found.speed.counted_by}. The state of the caches is unknown."
    )
    if (row.foreign_cores or 0) > FOREIGN_CORES:
        yield f"Other programs used {row.foreign_cores:.1f} cores, so the rate may be low."
    yield from found.notes


def remedy_text(remedy: Remedy) -> str:
    if remedy.remark:
        return remedy.remark
    spread = f"{min(remedy.ratios):.2f} to {max(remedy.ratios):.2f} in {len(remedy.ratios)} rounds"
    return f"{geometric_mean(remedy.ratios):.2f} times the rate ({spread})"


def terminal_text(row: CheckRow, found: Diagnosis) -> str:
    total_s = sum(found.sample_s.values())
    has_rate = bool(found.speed)
    blocks = {
        row.loader: [*summary_lines(row, found), *notes_of(row, found)]
        if has_rate
        else found.notes,
        "Where a worker's time goes, for each sample": [
            f"{1000 * spent:7.2f} ms {spent / total_s:4.0%}  {name}"
            for name, spent in found.sample_s.items()
        ],
        "Give your DataLoader these arguments": [
            f"{e.line},  # {remedy_text(e)}" for e in found.remedies if e.helps
        ],
        "Not advised": [f"{e.line}: {remedy_text(e)}" for e in found.remedies if not e.helps],
        "Reminders": [f"{e.text} {e.cure}" for e in found.findings if not e.is_fault],
        "Not proved": [f"{what}: {why}" for what, why in found.unproved.items() if has_rate],
        "FAULTS": [f"{e.text}\n    Cure: {e.cure}" for e in found.faults],
    }
    texts = ["\n  ".join([title, *lines]) for title, lines in blocks.items() if lines]
    return wording.printable("\n\n".join([*texts, found.conclusion]))


def write_results(row: CheckRow, found: Diagnosis, folder: Path) -> None:
    write_csv(folder / "summary.csv", [row])
    has_rate = row.samples_per_s is not None
    page = (
        templates()
        .get_template("check.html")
        .render(
            row=row,
            found=found,
            summary=list(summary_lines(row, found)) if has_rate else [],
            notes=list(notes_of(row, found)) if has_rate else [],
            remedy_text=remedy_text,
        )
    )
    write_text(folder / "report.html", page)
