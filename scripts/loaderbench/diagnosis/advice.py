"""Whether a job waits, why, and what to run next, in words."""

from collections.abc import Sequence
from statistics import fmean

from loaderbench.diagnosis.evidence.waiting import Cause, Waiting
from loaderbench.diagnosis.page import Section
from loaderbench.system.command_line import command_name
from loaderbench.system.secrets import HIDDEN
from loaderbench.system.text import number

LEAST_WAIT_SHARE, FEWEST_BATCHES = 0.05, 4
STUDY = "--config data=PATH short_side=original,256"
_PURPOSES = {
    "": "With your data's PATH, this tries other libraries, formats and sizes.",
    "watch": "Once you have made the change, this shows its gain.",
    "check": "This measures the change, and sees that the data stays the same.",
}


def headline(waiting: Waiting) -> str:
    """Each figure follows from the one before it, as it is printed."""
    share, (slowest, *others) = waiting.share, waiting.own_shares
    if share < LEAST_WAIT_SHARE:
        return (
            f"The job does not wait for data. It loses {share:.1%} of its time, so faster loading "
            "would gain nothing."
        )
    idler = "The job waits" if waiting.tally.idle_ratio is None else "The GPU stands idle, waiting"
    text = (
        f"{idler} for data {share:.0%} of its whole time, apart from its first start. Without "
        f"that it would be {waiting.ceiling:.2f} times as fast."
    )
    if others and share > slowest + 0.02:
        return (
            f"{text} No rank waits over {slowest:.0%} for its own data, but they wait at "
            "different steps, and at each all wait for the last."
        )
    if others:
        rank = waiting.tally.start.rank
        return f"{text} The slowest is rank {rank}; the others' own waits are {fmean(others):.0%}."
    return text


def cause_lines(causes: Sequence[Cause]) -> list[str]:
    return [
        f"{e.text} {e.cure} That could make the job up to {number(e.gain)} times as fast."
        for e in causes
    ]


def advice_section(waiting: Waiting, causes: Sequence[Cause], command: str) -> Section:
    verb = causes[0].verb if causes else "check"
    lines = [*cause_lines(causes), _PURPOSES.get(verb, "This tries it with no edit.")]
    arguments = f"{verb} -- {command}" if verb else STUDY
    if HIDDEN in arguments:
        lines.append(f"Put your own values in the place of {HIDDEN}.")
    return Section(
        f"Why it waits for {waiting.loader.name}", lines, code=[f"{command_name()} {arguments}"]
    )
