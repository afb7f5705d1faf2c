"""What `watch` saw, as its page, its table and a consumer for a study."""

import os
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import asdict, astuple, fields, replace
from pathlib import Path
from statistics import geometric_mean

import yaml

from loaderbench.analysis.verdict.comparison import NOT_SETTLED, lead_of_change
from loaderbench.analysis.verdict.lead_text import lead_in_words
from loaderbench.diagnosis import advice
from loaderbench.diagnosis.detectors import findings_of
from loaderbench.diagnosis.detectors.causes import causes_of
from loaderbench.diagnosis.evidence.loaders import TRAINING, Job, Loader, WatchRow, job_of
from loaderbench.diagnosis.evidence.observer import Observer
from loaderbench.diagnosis.evidence.scope import seen_and_unseen
from loaderbench.diagnosis.evidence.waiting import Waiting, waiting_of
from loaderbench.diagnosis.page import Page, Section, profile_section
from loaderbench.model.disturbance import is_disturbed
from loaderbench.system.command_line import command_name
from loaderbench.system.files import csv_table
from loaderbench.system.limits import usable_cores
from loaderbench.system.secrets import secrets_of, shown_command
from loaderbench.system.text import duration, number

CONSUMER_FILE, CONSUMER = "consumer.yaml", "watched-step"
LOG = "watch.log"
TIMELINES_SHOWN = 16
OWN_TIME = "A loader's shares are of the time in which it was in use, with its first start."
NO_LOADER = (
    "No batch came from a DataLoader of torch's, and no optimiser of torch's trained a model, so "
    "there is nothing to report. A Python that is started with -E, -I or -S, or without this "
    "command's variables, is not seen."
)


def results_of(
    observer: Observer,
    command: Sequence[str],
    cache_gb: float | None,
    has_ended_well: bool,
    folder: Path,
) -> tuple[Page, dict[str, str]]:
    """The page, and the texts of the other files that go into the folder.

    `cache_gb` is None unless `faster` was applied.
    """
    job = replace(
        job_of(observer.tally),
        has_ended_well=has_ended_well,
        secrets=secrets_of(command, os.environ),
    )
    loaders = job.loaders
    rows = [row for loader in loaders for row in loader.rows()]
    page = Page(
        "watch", shown_command(command).text, seconds=observer.ended - observer.tally.origin
    )
    page.findings = findings_of(job)
    page.unproved = list(_unproved(job))
    page.seen, page.unseen = seen_and_unseen([job])
    page.is_proved = not page.unproved
    if observer.tally.troubles:
        page.failure = _lost_sight(observer, loaders, folder)
    elif not loaders:
        page.failure = NO_LOADER
    names, page.figures["loaders"] = [e.name for e in fields(WatchRow)], list(map(asdict, rows))
    files = {"summary.csv": csv_table(names, map(astuple, rows)), CONSUMER_FILE: ""}
    if loaders:
        page.summary = (
            list(_gain_lines(loaders, observer.load().foreign, bool(cache_gb)))
            if cache_gb is not None
            else []
        )
        page.sections = [_table(rows), *map(_places, loaders)]
        if consumer := _consumer(loaders[0]):
            files[CONSUMER_FILE] = consumer
            page.sections.append(_use_of(folder / CONSUMER_FILE))
        waiting, here = (
            waiting_of(loaders),
            sum(not e.start.is_elsewhere for e in loaders[0].ranks) or 1,
        )
        waiting.cores, waiting.idle_cores = (
            max(1, usable_cores() // here),
            observer.load().idle / here,
        )
        waiting.has_tried_faster = cache_gb is not None or waiting.tally.dataset.is_faster
        waiting.has_tried_a_cache = bool(cache_gb) or waiting.tally.dataset.is_cached
        _add_verdict(page, waiting, sum(each.first.batches for each in loaders))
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
            why = (
                "no DataLoader makes them"
                if loader.first.start.site.is_loop
                else "it is only timed"
            )
            yield f"The order and the shares of the samples at {loader.name}: {why}."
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


def _add_verdict(page: Page, waiting: Waiting, batches: int) -> None:
    if batches < advice.FEWEST_BATCHES:
        page.headline = "Too few batches came to tell whether the job waits."
        return
    page.headline = advice.headline(waiting)
    causes = causes_of(waiting) if waiting.share >= advice.LEAST_WAIT_SHARE else []
    page.figures |= {"lost_share": waiting.share, "causes": [each._asdict() for each in causes]}
    if waiting.share >= advice.LEAST_WAIT_SHARE:
        page.advice = advice.advice_section(waiting, causes, page.subject)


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
    return Section("Loaders", [OWN_TIME], table=list(zip(*shown, strict=True)))


def _percent(share: float | None) -> str:
    return "" if share is None else f"{share:.0%}"


def _places(loader: Loader) -> Section:
    tally = max(loader.ranks, key=lambda each: each.lost_s)
    return profile_section(f"Where {loader.name} spends its time", tally)


def _gain_lines(loaders: Sequence[Loader], foreign_cores: float, has_cache: bool) -> Iterator[str]:
    after = ", after the first epoch has filled the cache" if has_cache else ""
    for loader in loaders:
        if loader.first.start.site.is_loop:
            yield f"faster needs a DataLoader, and the loop at {loader.name} has none."
            continue
        if not loader.first.is_faster:
            yield f"faster changed nothing in {loader.name}."
            continue
        if not (pairs := loader.first.stretches.pairs())[1:]:
            yield (
                f"faster sped up {loader.name}, but too few batches came to measure its gain, "
                f"which takes two turns without it{after}. Let the job run for longer."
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
