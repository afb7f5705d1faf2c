"""Whether a training loader's order and augmentation changed from epoch to epoch."""

from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

from loaderbench.analysis.job.evidence import Epoch, WorkerEvidence
from loaderbench.analysis.job.likeness import changed_share, give_one_order, have_one_order
from loaderbench.analysis.job.loaders import Loader
from loaderbench.model import faults
from loaderbench.model.faults import Finding


def variation_findings(loader: Loader) -> Iterator[Finding]:
    if not (epochs := loader.epochs()):
        return
    first, sampling = epochs[0], loader.first.start.sampling
    is_stream = sampling.kind == "stream"
    if loader.first.is_cycled:
        yield faults.CYCLED.found(sampling.is_random or bool(first.first_worker.used))
    if shared := _same_draws(first.first_worker, first.workers.get(1)):
        # The workers of a stream may have to shuffle alike, before each takes its share.
        who = "Every worker draws"
        yield faults.SAME_NUMBERS_IN_WORKERS.found(not is_stream, who=who, generators=shared)
    if len(epochs) < 2:
        return
    has_one_order, has_one_content = _have_one_order(epochs), changed_share(epochs) == 0
    if _workers_miss_the_epoch(epochs):
        yield faults.SET_EPOCH_MISSES_WORKERS.found(has_one_order if is_stream else has_one_content)
        return
    if has_one_order:
        yield _order_finding(epochs)
    if not (is_stream and has_one_order):
        yield from _augmentation_findings(epochs, has_one_content)


def _have_one_order(epochs: Sequence[Epoch]) -> bool:
    """A short run before the real one, as to find a learning rate, may rightly start alike."""
    if len({each.batches for each in epochs}) == len(epochs):
        return False
    return all(
        have_one_order(one.keys[:4096], other.keys[:4096])
        if one.keys and other.keys
        else give_one_order(one.first_worker, other.first_worker)
        for one, other in pairwise(epochs)
    )


def _order_finding(epochs: Sequence[Epoch]) -> Finding:
    sampling, keys = epochs[0].start.sampling, list(islice(epochs[0].keys or (), 64))
    if sampling.kind == "stream" and _dataset_keeps_its_epoch(epochs):
        return faults.SET_EPOCH_NEVER_CALLED.found(what="order", holder="dataset")
    if sampling.kind == "stream":
        return faults.SAME_ORDER.found(any(p.used for p in epochs[0].first_worker.probes))
    if keys == sorted(keys):  # no shuffle was asked for, which may be meant
        return faults.SAME_ORDER.suspected()
    if sampling.has_set_epoch:
        holder = "batch_sampler" if sampling.has_own_batching else "sampler"
        return faults.SET_EPOCH_NEVER_CALLED.found(what="order", holder=holder)
    return faults.SAME_ORDER.found(sampling.is_random)


def _augmentation_findings(epochs: Sequence[Epoch], has_one_content: bool) -> Iterator[Finding]:
    workers = [each.first_worker for each in epochs]
    reseeded = {name for probe in workers[-1].probes for name in probe.reseeded}
    if has_one_content and _dataset_keeps_its_epoch(epochs):
        yield faults.SET_EPOCH_NEVER_CALLED.found(what="augmentation", holder="dataset")
    elif has_one_content and reseeded & workers[-1].used:
        yield faults.RESEEDED.found(generators=_listed(reseeded))
    elif has_one_content and workers[0].used and not any(p.used for p in workers[-1].probes):
        yield faults.AUGMENTATION_KEPT.found()
    elif all(replayed := [_same_draws(workers[0], each) for each in workers[1:]]):
        yield faults.SAME_NUMBERS_IN_EPOCHS.found(generators=replayed[0], unless="")


def _same_draws(one: WorkerEvidence, other: WorkerEvidence | None) -> str:
    """The generators that went through the same states in both."""
    if other is None:
        return ""
    return _listed(
        {
            name
            for name in one.used & other.used
            if all(
                a.after[name] == b.after[name]
                for a, b in zip(one.probes, other.probes, strict=False)
            )
            and one.probes[0].after[name] != one.probes[1].after[name]
        }
    )


def _dataset_keeps_its_epoch(epochs: Sequence[Epoch]) -> bool:
    values = [each.start.epoch_values for each in epochs]
    has_epoch = any(name.endswith("epoch") for name in values[0])
    return has_epoch and all(each == values[0] for each in values)


def _workers_miss_the_epoch(epochs: Sequence[Epoch]) -> bool:
    first, last = epochs[0], epochs[-1]
    if not last.start.is_persistent or not last.first_worker.probes:
        return False
    was, now = first.start.epoch_values, last.start.epoch_values
    in_worker = last.first_worker.probes[0].epoch_values
    changed = [name for name in now if now[name] != was.get(name)]
    return bool(changed) and all(in_worker.get(name) == was.get(name) for name in changed)


def in_place_findings(loader: Loader) -> Iterator[Finding]:
    """Workers that end with their epoch take such a change with them, and no sample shows it."""
    epochs = loader.epochs()
    names = [{probe.changed_in_place for probe in each.first_worker.probes} for each in epochs]
    if changed_share(epochs) and (lasting := set.intersection(*names) - {""}):
        yield faults.CHANGED_IN_PLACE.found(name=min(lasting))


def _listed(names: set[str]) -> str:
    return " and ".join(f"`{name}`" for name in sorted(names))
