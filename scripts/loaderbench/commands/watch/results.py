"""What `watch` saw, as its page, its table and a consumer for a study."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import astuple, fields
from pathlib import Path
from statistics import fmean, geometric_mean

import yaml

from loaderbench.analysis.csv_files import csv_table
from loaderbench.analysis.job import advice
from loaderbench.analysis.job.audit import audit, unproved
from loaderbench.analysis.job.loaders import TRAINING, Loader, loaders_of, short_path
from loaderbench.analysis.job.page import Page, Section
from loaderbench.analysis.verdict.comparison import NOT_SETTLED, lead_of_change
from loaderbench.analysis.wording import duration, lead_in_words, number
from loaderbench.commands.watch.observer import Observer
from loaderbench.model.disturbance import is_disturbed
from loaderbench.model.locations import command_name
from loaderbench.model.secrets import HIDDEN, shown_command
from loaderbench.model.watching import WatchRow
from loaderbench.system.limits import usable_cores

CONSUMER_FILE, CONSUMER = "consumer.yaml", "watched-step"
LOG = "watch.log"
STUDY = "--config data=PATH short_side=original,256"
PLACES_SHOWN, TIMELINES_SHOWN = 6, 16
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
    loaders = loaders_of(observer.tally)
    rows = [row for loader in loaders for row in loader.rows()]
    page = Page(
        "watch", shown_command(command).text, seconds=observer.ended - observer.tally.origin
    )
    page.findings = [*audit(loaders, has_ended_well), *observer.findings(loaders)]
    page.unproved = list(unproved(loaders))
    page.is_proved = not page.unproved
    if observer.tally.troubles:
        page.failure = _lost_sight(observer, loaders, folder)
    elif not loaders:
        page.failure = NO_LOADER
    names = [each.name for each in fields(WatchRow)]
    files = {"summary.csv": csv_table(names, map(astuple, rows)), CONSUMER_FILE: ""}
    if loaders:
        page.summary = (
            list(_gain_lines(loaders, observer.foreign_cores())) if applies_faster else []
        )
        page.sections = [_table(rows), *map(_places, loaders)]
        if consumer := _consumer(loaders[0]):
            files[CONSUMER_FILE] = consumer
            page.sections.append(_use_of(folder / CONSUMER_FILE))
        _add_verdict(page, loaders, observer.idle_cores())
        tallies = [(f"{one.name}, rank {e.start.rank}", e) for one in loaders for e in one.ranks]
        page.timelines = {name: each.timeline for name, each in tallies[:TIMELINES_SHOWN]}
    return page, files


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
    title, total_s = f"Where {loader.name} spends its time", sum(tally.seconds_by_place.values())
    if total_s < 0.25:  # too few looks to say
        return Section(title)
    sample_ms = 1000 * tally.fetch_s / max(1, tally.samples)
    rows = [
        (
            f"{seconds / total_s:.0%}",
            f"{number(sample_ms * seconds / total_s)} ms",
            short_path(place),
        )
        for place, seconds in tally.seconds_by_place.most_common(PLACES_SHOWN)
    ]
    return Section(title, table=[("Share", "Per sample", "Place"), *rows])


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
