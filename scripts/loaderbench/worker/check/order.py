"""What a loader's order does from epoch to epoch, and what its sampler holds."""

import time
from itertools import islice
from typing import Any

from loaderbench.model import faults
from loaderbench.model.diagnoses import Share
from loaderbench.model.faults import Finding
from loaderbench.worker.check.subject import index_sampler, is_data_loader, is_stream, length_of
from loaderbench.worker.inspection.batches import counter_for, sample_prints
from loaderbench.workloads.streams import a_field_starts_alike

BATCHES, FEWEST_SAMPLES, MOST_INDICES = 3, 32, 2_000_000


def has_sampler(loader: Any) -> bool:
    """A subclass may do anything with its sampler."""
    is_plain = is_data_loader(loader) and type(loader).__iter__.__module__.startswith("torch.")
    return is_plain and not is_stream(loader)


def share_by_sampler(loader: Any, seconds: float) -> Share:
    """An epoch's batches, without reading any sample."""
    from loaderbench.worker.inspection.samplers import sampling_of  # these need torch
    from loaderbench.worker.inspection.stored import dataset_facts

    indices: list[Any] = []
    facts = dataset_facts(loader.dataset)
    share = Share(
        length_of(loader),
        dataset_length=facts.length,
        identity=facts.identity,
        sampling=sampling_of(loader),
    )
    ends = time.monotonic() + seconds
    for batch in index_sampler(loader):
        batch = batch if loader.batch_sampler is not None else [batch]
        share.batches, share.samples = share.batches + 1, share.samples + len(batch)
        indices += batch if len(indices) < MOST_INDICES else []
        if time.monotonic() > ends:
            break
    else:
        share.is_whole = True
    share.indices = [
        int(each) if hasattr(each, "__index__") else hash(repr(each)) for each in indices
    ]
    return share


def _start_of_an_epoch(loader: Any) -> list[Any]:
    if has_sampler(loader):
        return [(hash(repr(each)),) for each in islice(index_sampler(loader), FEWEST_SAMPLES)]
    prints: list[tuple[int, ...]] = []
    for number, batch in enumerate(loader, 1):
        prints += sample_prints(batch, counter_for(batch, None)(batch))
        if number >= BATCHES and len(prints) >= FEWEST_SAMPLES:
            break
    return prints


def _are_alike(one: list[Any], other: list[Any]) -> bool:
    return one == other or a_field_starts_alike([one, other])


def order_findings(loader: Any, data_loader: Any) -> tuple[list[Finding], bool]:
    """The findings about the order of epochs, and whether the loader shuffles at all."""
    holders = {"loader": loader}
    if data_loader is not None:
        holders |= {
            f"loader.{n}": getattr(data_loader, n) for n in ("sampler", "batch_sampler", "dataset")
        }
        holders["loader.batch_sampler.sampler"] = getattr(
            data_loader.batch_sampler, "sampler", None
        )
    setters = {name: each.set_epoch for name, each in holders.items() if hasattr(each, "set_epoch")}
    loader = data_loader if data_loader is not None or hasattr(loader, "__next__") else loader
    if loader is None or not (setters or has_sampler(loader)):
        return [], True
    first = _start_of_an_epoch(loader)
    if not _are_alike(first, _start_of_an_epoch(loader)):
        return [], True
    for name, set_epoch in setters.items():
        set_epoch(1)
        if not _are_alike(first, _start_of_an_epoch(loader)):
            return [faults.SET_EPOCH_NEEDED.suspected(holder=name)], True
    return [], False
