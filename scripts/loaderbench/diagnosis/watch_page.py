"""What `watch` saw, as its page, its table and a consumer for a study."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields, replace
from pathlib import Path
from statistics import fmean, geometric_mean

import yaml

from loaderbench.analysis.verdict.comparison import NOT_SETTLED, lead_of_change
from loaderbench.analysis.verdict.lead_text import lead_in_words
from loaderbench.diagnosis import advice
from loaderbench.diagnosis.detectors import findings_of
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader, WatchRow, job_of
from loaderbench.diagnosis.evidence.observer import Observer
from loaderbench.diagnosis.page import Page, Section, profile_section
from loaderbench.model.disturbance import is_disturbed
from loaderbench.system.command_line import command_name
from loaderbench.system.files import csv_table
from loaderbench.system.limits import usable_cores
from loaderbench.system.secrets import HIDDEN, shown_command
from loaderbench.system.text import duration, number

CONSUMER_FILE, CONSUMER = "consumer.yaml", "watched-step"
LOG = "watch.log"
STUDY = "--config data=PATH short_side=original,256"
TIMELINES_SHOWN = 16
NO_LOADER = (
    "No batch came from a DataLoader of torch's, so there is nothing to report. A Python that is "
    "started with -E, -I or -S, or without this command's variables, is not seen."
)


def results_of(
    observer: Observer,
    command: Sequence[str],
    applies_faster: bool,
    has_ended_well: bool,
    folder: Path,
) -> tuple[Page, dict[str, str]]:
    """The page, and the texts of the other files that go into the folder."""
    job = replace(job_of(observer.tally), has_ended_well=has_ended_well)
    loaders = job.loaders
    rows = [row for loader in loaders for row in loader.rows()]
    page = Page(
        "watch", shown_command(command).text, seconds=observer.ended - observer.tally.origin
    )
    page.findings = findings_of(job)
    page.unproved = list(_unproved(job))
    page.is_proved = not page.unproved
    if observer.tally.troubles:
        page.failure = _lost_sight(observer, loaders, folder)
    elif not loaders:
        page.failure = NO_LOADER
    names = [each.name for each in fields(WatchRow)]
    files = {"summary.csv": csv_table(names, map(astuple, rows)), CONSUMER_FILE: ""}
    if loaders:
        page.summary = list(_gain_lines(loaders, observer.load().foreign)) if applies_faster else []
        page.sections = [_table(rows), *map(_places, loaders)]
        if consumer := _consumer(loaders[0]):
            files[CONSUMER_FILE] = consumer
            page.sections.append(_use_of(folder / CONSUMER_FILE))
        _add_verdict(page, loaders, observer.load().idle)
        tallies = [(f"{one.name}, rank {e.start.rank}", e) for one in loaders for e in one.ranks]
        page.timelines = {name: each.timeline for name, each in tallies[:TIMELINES_SHOWN]}
    return page, files


def _unproved(job: Job) -> Iterator[str]:
    """The main points that the job gave no chance to see."""
    training = [each for each in job.loaders if each.role == TRAINING] or job.loaders
    if training and (seen := job.ranks_seen) < (ranks := training[0].first.start.ranks):
        yield f"How ranks share the samples: only {seen} of {ranks} ranks asked for batches here."
    for loader in training:
        if not any(each.fingerprints for each in loader.first.kept):
            yield f"The samples of {loader.name}: its iterator is of a kind that is only timed."
            continue
        if not (whole := loader.whole_epochs()):
            yield f"That {loader.name} gives each sample once: no epoch was seen whole."
        elif not loader.is_stream and not whole[0][0].keys:
            yield f"That {loader.name} gives each sample once: its keys cannot be counted."
        if loader.role == TRAINING and len(loader.epochs()) < 2:
            yield f"That the epochs of {loader.name} differ: no second one was seen."


def _lost_sight(observer: Observer, loaders: Sequence[Loader], folder: Path) -> str:
    first = min(observer.tally.troubles)
    when = f"{duration(first.moment - observer.tally.origin)} after its start"
    if loaders:
        when += f", having seen {loaders[0].first.batches:,} batches of {loaders[0].name}"
    log = f" See {folder / LOG}." if first.traceback else ""
    return (
        f"watch lost sight of the job {when}, since {first.reason}. The figures leave out what it "
        f"did not see, and that may have faults.{log}"
    )


def _add_verdict(page: Page, loaders: Sequence[Loader], idle_cores: float) -> None:
    ranks = advice.waiting_by_rank(loaders)
    slowest, lines = ranks[0], []
    if sum(each.first.batches for each in loaders) < advice.FEWEST_BATCHES:
        page.advice = Section("Waiting", ["Too few batches came to tell whether the job waits."])
        return
    idler = "The job waits" if slowest.tally.idle_ratio is None else "The GPU stands idle, waiting"
    if slowest.share < advice.LEAST_WAIT_SHARE:
        text = "The job does not wait for data, so faster loading would gain nothing."
        page.advice = Section("Waiting", [f"{text} It loses {slowest.share:.1%} of its time."])
        return
    lines.append(
        f"{idler} for data {slowest.share:.0%} of the time, apart from its first start. Perfect "
        f"loading would make it at most {number(slowest.ceiling(idle_cores))} times as fast."
    )
    if ranks[1:]:
        others = fmean(each.share for each in ranks[1:])
        lines.append(
            f"The slowest is rank {slowest.rank}. The others wait {others:.0%} of the time."
        )
    cores = max(1, usable_cores() // len(ranks))
    change = advice.best_change(slowest, cores, idle_cores / len(ranks))
    lines += [change.text, f"Run this next. {change.purpose}"]
    arguments = f"{change.verb} -- {page.subject}" if change.verb else STUDY
    if HIDDEN in arguments:
        lines.append(f"Put your own values in the place of {HIDDEN}.")
    next_command = f"{command_name()} {arguments}"
    page.advice = Section("Waiting", lines, code=[next_command])


def _table(rows: Sequence[WatchRow]) -> Section:
    columns = {
        "Loader": [row.loader for row in rows],
        "Role": [row.role for row in rows],
        "Rank": [str(row.rank) for row in rows],
        "Workers": [str(row.workers) for row in rows],
        "Samples": [f"{row.samples:,}" for row in rows],
        "Samples/s": [number(row.samples_per_s) for row in rows],
        "Waiting": [_percent(row.wait_share) for row in rows],
        "At epochs' starts": [_percent(row.start_share) for row in rows],
        "GPU idle": [_percent(row.gpu_idle_share) for row in rows],
        "Step": [f"{number(1000 * row.step_s)} ms" if row.step_s else "" for row in rows],
        "Tokens/s": [number(row.tokens_per_s) for row in rows],
        "Padding": [_percent(row.padding_share) for row in rows],
    }
    shown = [[name, *cells] for name, cells in columns.items() if any(cells)]
    return Section("Loaders", table=list(zip(*shown, strict=True)))


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _places(loader: Loader) -> Section:
    tally = max(loader.ranks, key=lambda each: each.lost_s)
    return profile_section(f"Where {loader.name} spends its time", tally)


def _gain_lines(loaders: Sequence[Loader], foreign_cores: float) -> Iterator[str]:
    for loader in loaders:
        if not loader.first.is_faster:
            yield f"faster changed nothing in {loader.name}."
            continue
        if not (pairs := loader.first.stretches.pairs())[1:]:
            yield (
                f"faster sped up {loader.name}, but too few batches came to measure its gain, "
                "which takes two turns without it. Let the job run for longer."
            )
            continue
        without, with_it = (number(geometric_mean(each)) for each in zip(*pairs, strict=True))
        lead = lead_of_change([b / a for a, b in pairs])
        yield (
            f"With faster, the job took {with_it} samples/s from {loader.name}, and {without} "
            f"without it. {lead_in_words('It', lead, 'the plain loader')}"
        )
        if lead.outcome == NOT_SETTLED:
            yield "To settle it, give the same command to `check`, which measures more rounds."
    if any(each.first.is_faster for each in loaders) and is_disturbed(
        foreign_cores, usable_cores()
    ):
        yield (
            f"The machine was busy: other programs used {foreign_cores:.1f} cores, so the gain "
            "may differ on an idle one."
        )


def _consumer(loader: Loader) -> str:
    """The quickest rank's step, since those of the others hold their wait for the slowest."""
    steps = [each.step_s for each in loader.ranks if each.step_s]
    if loader.role != TRAINING or not steps:
        return ""
    size = max(1, round(loader.first.samples / loader.first.batches))
    config = {
        "consumers": {CONSUMER: {"step_s": float(f"{min(steps):.4g}"), "batch_size": size}},
        "accelerator": CONSUMER,
        "experiments": {"training": {"consumer": CONSUMER}},
        "run": ["loading", "training"],
    }
    return f"# Written by loaderbench watch.\n{yaml.dump(config)}"


def _use_of(path: Path) -> Section:
    text = (
        "This compares libraries at your step's pace. For your own files, add `--config data=PATH`."
    )
    command = f"{command_name()} --configfile {shlex.quote(str(path))}"
    return Section("Your step in a study", [text], code=[command])
