"""What `check` found, as a page."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from loaderbench.diagnosis.detectors.causes import causes_of
from loaderbench.diagnosis.evidence.loaders import names_of
from loaderbench.diagnosis.evidence.scope import seen_and_unseen
from loaderbench.diagnosis.evidence.waiting import Waiting
from loaderbench.diagnosis.examination import LONGEST_BUDGET_S, MAIN_PROOFS, NO_TIME, Speed
from loaderbench.diagnosis.page import Page, Section, profile_section
from loaderbench.diagnosis.remedy_advice import next_step, remedy_sections
from loaderbench.diagnosis.verdicts import Verdict
from loaderbench.model.disturbance import is_disturbed
from loaderbench.system.limits import usable_cores
from loaderbench.system.text import number, size

CRASHED = "The check crashed before its end, so this is no pass. The log has the cause."
REAL_EFFECTS = (
    "Your code ran for real, in several processes and more than once for some samples. What it "
    "wrote, deleted or sent has been written, deleted or sent."
)


def loader_names(subject: str, verdicts: Sequence[Verdict]) -> list[str]:
    return names_of([each.progress.site for each in verdicts if each.progress.site]) or [subject]


def _more_time(budget_s: float) -> str:
    return f"--budget-s {min(3 * budget_s, LONGEST_BUDGET_S):g}"


def status_of(verdict: Verdict, budget_s: float) -> tuple[str, str]:
    """A loader's status in the words of summary.csv, and the reason for it."""
    progress, more_time = verdict.progress, _more_time(budget_s)
    if progress.traceback:
        return "failed", progress.traceback.rpartition("\n")[2]
    if verdict.faults:
        return "invalid", " ".join(each.text for each in verdict.faults)
    if progress.has_crashed:
        return "failed", CRASHED if progress.speed else f"it crashed while {progress.doing}"
    if not progress.speed:
        main = ', or put what trains under `if __name__ == "__main__":`'
        advice = more_time + (main if "importing" in progress.doing else "")
        return "timeout", f"the time ran out while {progress.doing}. Try {advice}"
    if progress.is_incomplete:
        return "failed", (
            "Your code raised an error in a probe, so this is no pass. The log has the cause. If "
            f"the machine was only busy, try {more_time}."
        )
    if left := ", ".join(what for what, why in progress.unproved.items() if why == NO_TIME):
        return "timeout", (
            f"The time ran out before these were examined, so this is no pass: {left}. Try "
            f"{more_time}."
        )
    return "ok", ""


def page_of(
    subject: str, verdicts: Sequence[Verdict], feeds: Sequence[str], budget_s: float
) -> Page:
    """`feeds` has for each loader a sentence on the accelerator, or none."""
    page, more_time = Page("check", subject), _more_time(budget_s)
    for name, verdict, fed in zip(loader_names(subject, verdicts), verdicts, feeds, strict=True):
        progress, (status, reason) = verdict.progress, status_of(verdict, budget_s)
        page.findings += [
            replace(e, loader=name if progress.site else "") for e in verdict.findings
        ]
        if progress.has_crashed:
            page.failure = CRASHED
        elif status in ("failed", "timeout"):
            page.failure = page.failure or (
                reason if progress.speed else f"{name} has no rate: {reason}."
            )
        if not progress.speed:
            page.sections.append(
                Section(name, progress.notes, code=progress.traceback.splitlines())
            )
            continue
        lines = list(filter(None, _speed_lines(verdict, progress.speed, fed)))
        if page.summary:
            page.sections.append(Section(name, lines))
        else:
            page.summary = (
                [f"The loader that trains is {name}.", *lines] if progress.site else lines
            )
        suffix, of = (f" ({name})", f" of {name}") if verdicts[1:] else ("", "")
        page.sections += remedy_sections(progress.remedies, suffix, more_time)
        if verdict.timed:
            page.sections.append(
                profile_section(f"Where the time goes{suffix}", verdict.timed.first)
            )
            waiting = Waiting(
                verdict.timed, verdict.timed.first, 1, cores=usable_cores(), has_tried_faster=True
            )
            causes = [each for each in causes_of(waiting) if each.name != "costliest_place"]
            page.sections.append(
                Section(f"Other causes{suffix}", [f"{e.text} {e.cure}" for e in causes])
            )
        notes = [*_method_lines(verdict, progress.speed), *progress.notes]
        page.sections.append(Section(f"How it was measured{suffix}", notes))
        page.unproved += [f"{what}{of}: {why}" for what, why in progress.unproved.items()]
        page.is_proved &= not MAIN_PROOFS & progress.unproved.keys()
    page.seen, page.unseen = seen_and_unseen(verdicts[0].jobs)
    page.sections.append(Section("What check did", [REAL_EFFECTS]))
    if not page.faults and not page.failure:
        page.advice = next_step([e for each in verdicts for e in each.progress.remedies], more_time)
    return page


def _speed_lines(verdict: Verdict, speed: Speed, fed: str) -> Iterator[str]:
    with_starts = "over whole epochs" if speed.epoch_s else "with the start"
    overall = f"{number(speed.samples_per_s)} samples/s {with_starts}"
    if steady := speed.steady_samples_per_s:
        yield f"It gives a steady {number(steady)} samples/s, and {overall}."
    else:
        yield f"It gives {overall}. Too few batches came to show a steady rate."
    yield fed
    yield f"It used {verdict.load.job:.1f} cores and {size(verdict.peak_rss_bytes)} of memory."
    setup = "" if verdict.progress.site else f", of which your function took {speed.setup_s:.2f} s"
    yield f"The first batch came after {speed.first_batch_s:.2f} s{setup}."


def _method_lines(verdict: Verdict, speed: Speed) -> Iterator[str]:
    yield (
        f"It was timed for {speed.timed_s:.1f} s, in batches of {speed.batch_size}. The state of "
        "the caches is unknown."
    )
    if is_disturbed(verdict.load.foreign, usable_cores()):
        yield f"Other programs used {verdict.load.foreign:.1f} cores, so the rate may be low."
