"""Sorts the changes that `check` tried by what is known of them, under the study's rule."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean

from loaderbench.analysis.verdict.comparison import AHEAD, NOT_SETTLED, lead_of_change
from loaderbench.analysis.verdict.lead_text import lead_in_brief
from loaderbench.diagnosis.examination import FASTER, UNCOMPARED, Remedy
from loaderbench.diagnosis.page import Section
from loaderbench.model.entries import LEAST_GAIN
from loaderbench.system.command_line import command_name, install_runtime

ADVISED, OPEN, UNMEASURED, NOT_ADVISED = "Advised", "Not settled", "Not measured", "Not advised"
PERSISTENT_IF = (
    "Persistent workers are safe only if your loop, which was not seen here, never changes the "
    "dataset or its transform between epochs, as one does that turns an augmentation off."
)


def standing_of(remedy: Remedy) -> str:
    if not remedy.ratios:
        return NOT_ADVISED if remedy.has_failed else UNMEASURED
    outcome = lead_of_change(remedy.ratios).outcome
    if remedy.remark:
        return OPEN if remedy.remark == UNCOMPARED else NOT_ADVISED
    if outcome == AHEAD and remedy.is_harmless:
        return ADVISED
    return OPEN if outcome == NOT_SETTLED else NOT_ADVISED


def remedy_text(remedy: Remedy) -> str:
    if not remedy.ratios:
        return remedy.remark or "the time ran out"
    lead = lead_of_change(remedy.ratios)
    if remedy.remark:
        return f"{lead_in_brief(lead)}, but {remedy.remark}"
    if lead.outcome == AHEAD and not remedy.is_harmless:
        return f"{lead_in_brief(lead)}, but another count is as good"
    return lead_in_brief(lead)


def remedy_sections(remedies: Sequence[Remedy], suffix: str, more_time: str) -> Iterator[Section]:
    advised = [each for each in remedies if standing_of(each) == ADVISED]
    yield Section(
        f"Give your DataLoader these arguments{suffix}",
        [PERSISTENT_IF for each in advised if each.line.startswith("persistent")],
        code=[f"{e.line},  # {remedy_text(e)}" for e in advised if e.line != FASTER],
    )
    for remedy in (each for each in advised if each.line == FASTER):
        code = ["from loaderbench_runtime import faster", f"{FASTER}  # {remedy_text(remedy)}"]
        yield Section(
            f"Add these lines{suffix}", [f"Install them with: {install_runtime()}"], code=code
        )
    for standing in (OPEN, NOT_ADVISED, UNMEASURED):
        alike = [each for each in remedies if standing_of(each) == standing]
        lines = [f"{each.line}: {remedy_text(each)}" for each in alike]
        if any(standing == OPEN or (standing == UNMEASURED and not e.remark) for e in alike):
            lines.append(f"`{more_time}` gives these more rounds.")
        yield Section(f"{standing}{suffix}", lines)


def next_step(remedies: Sequence[Remedy], more_time: str) -> Section:
    if any(standing_of(each) == ADVISED for each in remedies):
        return Section("Next", ["Make the advised changes, and `watch` your job to see the gain."])
    if hopeful := [each.line for each in remedies if _may_yet_help(each)]:
        text = f"The time was too short to judge {', '.join(f'`{each}`' for each in hopeful)}."
        return Section("Next", [f"{text} Run the same command with `{more_time}`."])
    text = (
        "No change that was measured is ahead. With your data's PATH, this tries other libraries."
    )
    return Section("Next", [text], code=[f"{command_name()} --config data=PATH"])


def _may_yet_help(remedy: Remedy) -> bool:
    if not remedy.ratios:
        return not remedy.remark
    return standing_of(remedy) == OPEN and geometric_mean(remedy.ratios) >= LEAST_GAIN
