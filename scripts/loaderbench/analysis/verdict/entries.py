"""From a combination's trials to its entry in a contest."""

from collections.abc import Sequence
from statistics import median

from loaderbench.analysis.verdict.projection import project
from loaderbench.analysis.verdict.shuffling import projected_dependence, shuffles_weakly
from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.entries import Entry, Step, step_of
from loaderbench.model.trials import TrialRecord, TrialSpec


def entry_of(
    records: Sequence[TrialRecord], manifest: Manifest, loader: LoaderDeclaration, full_samples: int
) -> Entry:
    """The records are all `ok`."""
    spec, projections = (
        records[0].spec,
        [project(r, manifest, loader, full_samples) for r in records],
    )
    full = projections[0].full_samples
    return Entry(
        # A record from before rounds were noted shares its round with no other.
        rates={
            record.round or record.log: each.samples_per_s
            for record, each in zip(records, projections, strict=True)
        },
        step=step_for(spec, manifest, loader),
        workers=spec.workers,
        weak_shuffle=shuffles_weakly(
            _median([projected_dependence(each, manifest, loader, full) for each in records]),
            # Samples of like length meet again by design, and the more so in a small subset.
            _median([r.shuffle.epoch_change for r in records if spec.batching == "random"]),
        ),
        is_untried_on_gpu=records[0].batches_on_gpu
        and not any(device.kind == "cuda" for device in records[0].devices),
        is_unmaintained=loader.is_unmaintained,
        is_disturbed=any(each.is_disturbed for each in records),
        busy_share=median(map(_busy_share, records)),
        trial_s=median(each.took_s for each in records),
    )


def step_for(spec: TrialSpec, manifest: Manifest, loader: LoaderDeclaration) -> Step:
    reads_files = loader.format == "files" and manifest.holds_source_files
    reads_files &= spec.batching == "random"  # only a conversion records the lengths
    # PyTorch has no sampler by length, so that needs our code as a tuned recipe does.
    recipe = spec.recipe if spec.batching == "random" else "tuned"
    return step_of(spec.loader, recipe, reads_files or bool(manifest.spec.in_place))


def _median(values: Sequence[float | None]) -> float | None:
    known = [each for each in values if each is not None]
    return median(known) if known else None


def _busy_share(record: TrialRecord) -> float:
    """How busy the cores or the consumer were, whichever is more.

    A local disk counts as fully busy.
    """
    epoch = record.epochs[-1]
    if record.spec.storage.kind == "local" or record.spec.access == "copy":
        return 1.0
    cpu_s = (epoch.counters["cpu_s"] + epoch.counters.get("store_cpu_s", 0)) / record.spec.nodes
    steps = epoch.ranks[0].steps
    return max(cpu_s / record.host.cores, sum(steps.lengths_s) if steps else 0) / epoch.elapsed_s
