"""Whether a watched loader's workers and ranks shared its samples out, and ended together."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from loaderbench.analysis.job.coverage import Use, coverage_findings
from loaderbench.analysis.job.evidence import Epoch, WorkerEvidence
from loaderbench.analysis.job.likeness import give_one_order, give_one_set, unique_in_common
from loaderbench.analysis.job.loaders import TRAINING, VALIDATION, Loader
from loaderbench.model import faults
from loaderbench.model.diagnoses import Share
from loaderbench.model.faults import Finding


def whole_epochs(loader: Loader) -> list[tuple[Epoch, ...]]:
    """Each epoch that all of the loader's ranks finished, with an entry for each rank."""
    by_rank = [[e for e in loader.epochs(each) if e.is_whole] for each in loader.ranks]
    return list(zip(*by_rank, strict=False))


def sharing_findings(
    loader: Loader, others: Sequence[Loader], ranks_seen: int
) -> Iterator[Finding]:
    start = loader.first.start
    if start.sampling.kind == "stream":
        yield from _stream_findings(loader)
    elif ranks_seen == start.ranks:
        yield from _index_findings(loader, others)
    yield from _length_findings(loader)


def _index_findings(loader: Loader, others: Sequence[Loader]) -> Iterator[Finding]:
    epochs = [ranks for ranks in whole_epochs(loader) if all(each.keys for each in ranks)]
    firsts = [_all_keys(ranks) for ranks in epochs[:2]]
    use = Use(
        is_validation=loader.role == VALIDATION,
        may_share_batches=loader.first.start.may_share_batches,
        repeats=len(firsts) == 2 and np.array_equal(*firsts),
        has_sibling=any(e.first.dataset.length == loader.first.dataset.length for e in others),
    )
    for ranks in epochs:
        if findings := list(coverage_findings([_share(each) for each in ranks], use)):
            yield from findings
            return


def _all_keys(ranks: Sequence[Epoch]) -> Any:
    return np.sort(np.concatenate([np.asarray(each.keys) for each in ranks]))


def _share(epoch: Epoch) -> Share:
    indices: Any = epoch.keys
    facts, sampling = epoch.dataset, epoch.start.sampling
    return Share(
        indices=indices, dataset_length=facts.length, identity=facts.identity, sampling=sampling
    )


def _stream_findings(loader: Loader) -> Iterator[Finding]:
    """Only what holds in every epoch counts, since resampled shards may meet by chance."""
    start, epochs = loader.first.start, loader.epochs()
    pairs = [(each, each.first_worker, each.workers[1]) for each in epochs if 1 in each.workers]
    if pairs and all(_repeat(*each) for each in pairs):
        yield faults.WORKERS_REPEAT.found(workers=start.workers)
    elif pairs and (count := _in_common(*pairs[0][1:])):
        yield faults.WORKERS_OVERLAP.suspected(count=count)
    if len(loader.ranks) < 2 or loader.role != TRAINING:
        return
    both = zip(epochs, loader.epochs(loader.ranks[1]), strict=False)
    pairs = [(one, one.first_worker, other.first_worker) for one, other in both]
    if pairs and all(_repeat(*each) for each in pairs):
        yield faults.RANKS_GET_THE_SAME.found(not start.may_share_batches)
    elif pairs and (count := _in_common(*pairs[0][1:])):
        yield faults.RANKS_OVERLAP.suspected(count=count)


def _repeat(epoch: Epoch, one: WorkerEvidence, other: WorkerEvidence) -> bool:
    return give_one_order(one, other) or (epoch.is_whole and give_one_set(one, other))


def _in_common(one: WorkerEvidence, other: WorkerEvidence) -> int:
    return unique_in_common(*([each.fields for each in worker.prints] for worker in (one, other)))


def _length_findings(loader: Loader) -> Iterator[Finding]:
    ended = [each for each in loader.first.kept if each.has_ended]
    if ended[1:] and ended[0].batches and not any(each.batches for each in ended[1:]):
        yield faults.EMPTY_AGAIN.found()
        return
    gaps = [abs(each.batches - each.length) for each in ended if each.length]
    if gaps and 0 not in gaps and (last := ended[-1]).length:
        # One short epoch may have been resumed, and each worker of a stream has a last batch.
        is_sure = min(gaps) > last.start.workers and (len(gaps) > 1 or last.batches > last.length)
        yield faults.WRONG_LENGTH.found(is_sure, length=last.length, arriving=f"{last.batches:,}")


def unequal_findings(loader: Loader, has_ended_well: bool) -> Iterator[Finding]:
    """A job that ended well despite them has dealt with it, as by DDP's join()."""
    by_rank = [loader.epochs(each) for each in loader.ranks]
    for epochs in zip(*by_rank, strict=False):
        ended = [each.batches for each in epochs if each.has_ended]
        if loader.role == TRAINING and ended and max(each.batches for each in epochs) > min(ended):
            counts = ", ".join(f"{each.batches:,}" for each in epochs)
            yield faults.RANKS_UNEQUAL.found(not has_ended_well, counts=counts)
            return
