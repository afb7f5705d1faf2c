"""All findings about a watched job, and what its audit could not see."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from loaderbench.analysis.job.likeness import changed_share
from loaderbench.analysis.job.loaders import TRAINING, VALIDATION, Loader
from loaderbench.analysis.job.sharing import sharing_findings, unequal_findings, whole_epochs
from loaderbench.analysis.job.validation import validation_findings
from loaderbench.analysis.job.variation import in_place_findings, variation_findings
from loaderbench.model import faults
from loaderbench.model.contents import contents_findings
from loaderbench.model.faults import Finding


def audit(loaders: Sequence[Loader], has_ended_well: bool) -> list[Finding]:
    return [
        replace(finding, loader=loader.name)
        for loader in loaders
        for finding in _findings_of(loader, loaders, has_ended_well)
    ]


def _findings_of(
    loader: Loader, loaders: Sequence[Loader], has_ended_well: bool
) -> Iterator[Finding]:
    others = [each for each in loaders if each is not loader]
    yield from sharing_findings(loader, others, _ranks_seen(loaders))
    yield from unequal_findings(loader, has_ended_well)
    if loader.role == TRAINING:
        yield from variation_findings(loader)
    elif loader.role == VALIDATION:
        yield from validation_findings(loader, others)
    yield from in_place_findings(loader)
    yield from contents_findings(sum((each.contents for each in loader.ranks), Counter()))
    yield from one_core_findings(loader)
    if file := loader.first.shared_file:
        epochs = loader.epochs()
        if changed_share(epochs) and not epochs[0].first_worker.used:
            yield faults.FILE_SHARED_AND_MIXED_UP.found(file=file)
        else:
            yield faults.FILE_SHARED.suspected(file=file)


def one_core_findings(loader: Loader) -> Iterator[Finding]:
    for tally in loader.ranks:
        workers = [each for epoch in tally.kept[:1] for each in epoch.workers.values()]
        cores = [each.probes[-1].cores for each in workers if each.probes]
        if len(cores) > 1 and len(set[int]().union(*cores)) == 1:
            yield faults.ONE_CORE.suspected(workers=tally.start.workers)
            return


def unproved(loaders: Sequence[Loader]) -> Iterator[str]:
    """The main points that the job gave no chance to see."""
    training = [each for each in loaders if each.role == TRAINING] or loaders
    if training and (seen := _ranks_seen(loaders)) < (ranks := training[0].first.start.ranks):
        yield f"How ranks share the samples: only {seen} of {ranks} ranks asked for batches here."
    for loader in training:
        if not any(each.prints for each in loader.first.kept):
            yield f"The samples of {loader.name}: its iterator is of a kind that is only timed."
            continue
        if not (whole := whole_epochs(loader)):
            yield f"That {loader.name} gives each sample once: no epoch was seen whole."
        elif loader.first.start.sampling.kind != "stream" and not whole[0][0].keys:
            yield f"That {loader.name} gives each sample once: its keys cannot be counted."
        if loader.role == TRAINING and len(loader.epochs()) < 2:
            yield f"That the epochs of {loader.name} differ: no second one was seen."


def _ranks_seen(loaders: Sequence[Loader]) -> int:
    return len({each.start.rank for loader in loaders for each in loader.ranks})
