"""What `check` concludes of each loader, from the detectors' findings in all experiments."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from loaderbench.diagnosis import events
from loaderbench.diagnosis.detectors import findings_of
from loaderbench.diagnosis.evidence.load import Counters, Load, load_between
from loaderbench.diagnosis.evidence.loaders import Job, Loader, job_of
from loaderbench.diagnosis.evidence.observer import Observer
from loaderbench.diagnosis.examination import CONTENTS, LENGTH, MEMORY, NO_TIME, RANKS, Progress
from loaderbench.diagnosis.findings import Finding

# From those whose findings are given if several show a fault.
EXPERIMENTS = (
    *(events.TIMED, events.SAME_SAMPLES, events.UNTOLD, events.RANKS),
    *(events.MORE_WORKERS, events.EQUAL_SEEDS, events.RANKS_WITH_EQUAL_SEEDS),
    events.RANKS_READING,
)
_OF_WORKERS = ("repeated_streams", "random_numbers", "shared_file")
# These experiments change a loader so much that they show only this.
_ONLY = {
    events.MORE_WORKERS: _OF_WORKERS,
    events.EQUAL_SEEDS: ("repeated_streams",),
    events.RANKS_WITH_EQUAL_SEEDS: ("repeated_ranks",),
    events.RANKS_READING: ("seeds_of_ranks",),
}


@dataclass
class Verdict:
    progress: Progress
    findings: list[Finding] = field(default_factory=list)
    timed: Loader | None = None
    load: Load = field(default_factory=Load)
    peak_rss_bytes: int = 0
    jobs: Sequence[Job] = ()  # of all experiments

    @property
    def faults(self) -> list[Finding]:
        return [each for each in self.findings if each.is_fault]


def verdicts_of(
    observer: Observer,
    counters: Sequence[Counters],
    crash: str,
    may_have_one_rank: bool,
    secrets: Sequence[str] = (),
) -> list[Verdict]:
    latest = {each.number: each for each in sorted(observer.progress, key=lambda p: p.moment)}
    on_ranks = latest.pop(-1, None)
    verdicts = [Verdict(latest[n]) for n in sorted(latest)] or [
        Verdict(Progress(0, "starting Python"))
    ]
    jobs = {
        name: replace(
            job_of(observer.tally, name), may_have_one_rank=may_have_one_rank, secrets=secrets
        )
        for name in EXPERIMENTS
    }
    findings = {name: findings_of(job) for name, job in jobs.items()}
    for verdict in verdicts:
        progress, verdict.jobs = verdict.progress, list(jobs.values())
        loaders = {name: _loaders_of(progress, job) for name, job in jobs.items()}
        verdict.timed = max(loaders[events.TIMED], key=lambda e: e.first.ended, default=None)
        for name, found in findings.items():
            _add(
                verdict, name, [e for e in found if any(e.loader == x.name for x in loaders[name])]
            )
        if any(each.detector == "hangs" for each in verdict.findings):
            progress.speed = None
        if progress.speed:
            _note_proofs(verdict, loaders)
            _note_load(verdict, counters, *progress.speed.window)
        if on_ranks:
            progress.unproved |= on_ranks.unproved
            progress.is_incomplete = True
            progress.has_crashed |= on_ranks.has_crashed
        if any(each.detector in _OF_WORKERS for each in verdict.findings):
            _withdraw_workers(progress)
    last = max((each.progress for each in verdicts), key=lambda each: each.moment)
    if observer.tally.troubles:
        last.has_crashed = True
        last.notes.append(f"Not all was recorded, since {observer.tally.troubles[0].reason}.")
    elif crash:
        last.has_crashed, last.doing = True, f"{last.doing}, when the process ended ({crash})"
        last.notes.append(f"It was {last.doing}.")
    if last.has_crashed:
        last.unproved |= {
            k: "the check had crashed" for k, v in last.unproved.items() if v == NO_TIME
        }
    return verdicts


def _loaders_of(progress: Progress, job: Job) -> list[Loader]:
    return [
        each
        for each in job.loaders
        if progress.site in (None, replace(each.first.start.site, experiment=""))
    ]


def _add(verdict: Verdict, experiment: str, findings: list[Finding]) -> None:
    """Keeps one experiment's findings of each fault: the first that has seen it for sure."""
    if experiment in _ONLY:
        known = {each.detector for each in verdict.findings if each.is_fault}
        findings = [
            e for e in findings if e.detector in _ONLY[experiment] and e.detector not in known
        ]
    has_tried_more = experiment in (events.MORE_WORKERS, events.EQUAL_SEEDS)
    if has_tried_more and (not verdict.timed or verdict.timed.first.start.workers < 2):
        findings = [
            replace(each, is_fault=False, text=f"With more workers, this would hold: {each.text}")
            for each in findings
        ]
    sure = {each.fault for each in verdict.faults}
    findings = [each for each in findings if each.fault not in sure]
    sure = {each.fault for each in findings if each.is_fault}
    verdict.findings = [each for each in verdict.findings if each.fault not in sure]
    earlier = {each.fault for each in verdict.findings}
    verdict.findings += [each for each in findings if each.fault not in earlier]


def _note_proofs(verdict: Verdict, loaders: dict[str, list[Loader]]) -> None:
    """Settles the points that depend on what the recorder saw."""
    unproved, timed = verdict.progress.unproved, verdict.timed
    found = {each.detector for each in verdict.findings}
    epochs = [e for each in loaders[events.TIMED] + loaders[events.UNTOLD] for e in each.first.kept]
    on_ranks = [each for each in loaders[events.RANKS] if each.ranks[1:]]
    doubts = {
        CONTENTS: not (timed and timed.contents) and "this needs torch",
        LENGTH: any(each.length for each in epochs)
        and not any(each.has_ended for each in epochs)
        and "an epoch did not end in the time",
        MEMORY: not (timed and timed.first.memory.has_a_trend())
        and "no process lived for enough batches to show a trend",
    }
    if on_ranks and len(on_ranks[0].ranks) < on_ranks[0].first.start.ranks:
        doubts[RANKS] = "not every rank asked this loader for a batch on this machine"
    elif on_ranks:
        is_known = on_ranks[0].whole_epochs() or found & {"repeated_ranks", "unequal_ranks"}
        doubts[RANKS] = not is_known and "their epochs did not end in the time"
    elif verdict.progress.site:
        doubts[RANKS] = "your command started only one here; give it with your launcher"
    for what, doubt in doubts.items():
        if isinstance(doubt, str):
            unproved[what] = doubt
        else:
            unproved.pop(what, None)


def _note_load(verdict: Verdict, counters: Sequence[Counters], began: float, ended: float) -> None:
    within = [each for each in counters if began <= each.moment <= ended]
    if not within[1:]:
        within = sorted(sorted(counters, key=lambda each: abs(each.moment - ended))[:2])
    if within:
        verdict.load = load_between(within[0], within[-1])
        verdict.peak_rss_bytes = max(each.rss_bytes for each in within)


def _withdraw_workers(progress: Progress) -> None:
    """More workers would spread a fault, and so would what only they could use."""
    for remedy in progress.remedies:
        is_for_new_ones = not progress.workers and remedy.line.startswith(
            ("persistent", "prefetch")
        )
        if remedy.line.startswith("num_workers") or is_for_new_ones:
            remedy.is_harmless, remedy.remark = False, "more workers are not known to be safe"
