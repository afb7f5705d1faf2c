"""Expands experiments into their rows, and rules out those that cannot run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from loaderbench.errors import UserError
from loaderbench.model import paths
from loaderbench.model.code import reads_steps
from loaderbench.model.in_place import IMAGES
from loaderbench.model.locations import minio_program
from loaderbench.model.plain import Document, fields_of
from loaderbench.model.resuming import EPOCHS
from loaderbench.model.settings import NO_CONSUMER, Combination, OnData
from loaderbench.model.tables import PlannedCombination, PlannedWrite
from loaderbench.workflow.plan.config import Config
from loaderbench.workflow.plan.storages import in_place_storage
from loaderbench.workflow.plan.stored_forms import needs_plain_files, rows_of
from loaderbench.workflow.plan.users_python import lacking
from loaderbench.workloads.jpeg_formats import why_not_stored
from loaderbench.workloads.medium import Capability, medium_named

# Beside what declarations ask for. The fused Adam that models train with needs this torch.
_EVERY_LOADER_REQUIRES = ["numpy", "pillow", "torchvision"]
_MODELS_REQUIRE = ["torch>=2.4"]


@cache
def _open_to(loader: str, listed: list[str]) -> dict[str, str]:
    """The values that a loader gets, by how they are listed. `ffcv/copy` is for FFCV alone."""
    values = {each: each.removeprefix(f"{loader}/") for each in listed}
    return {
        each: value
        for each, value in values.items()
        if "/" not in value and (each == value or value not in listed)
    }


def combinations(config: Config, study: str = "loading") -> Iterator[PlannedCombination]:
    for name, experiment in config.experiments.items():
        if experiment.study != study:
            continue
        listed = {key: tuple(experiment.values[key]) for key in ("recipe", "access")}
        for values in rows_of(experiment, config):
            recipes, ways = (_open_to(values["loader"], each) for each in listed.values())
            if values["recipe"] not in recipes or values["access"] not in ways:
                continue
            values |= {"recipe": recipes[values["recipe"]], "access": ways[values["access"]]}
            each = PlannedCombination(
                experiment=name,
                repetitions=experiment.repetitions,
                full_samples=experiment.full_samples,
                **values,
            )
            declared = config.catalogue.loaders[each.loader].facts.knobs_of(each.recipe)
            each.knobs = {k: each.knobs.get(k, choices[0]) for k, choices in declared.items()}
            if (dataset := config.datasets[each.dataset]).in_place:  # it has one storage, its own
                if each.storage != experiment.values["storage"][0]:
                    continue
                each.storage = in_place_storage(dataset).name
            # On the local disk there is nothing to copy, so both ways are the one direct row.
            if each.storage == "local":
                if each.access != next(iter(ways.values())):
                    continue
                each.access = "direct"
            each.declined = _declined(each, config)
            copies_instead = each.storage != "local" and f"{each.loader}/copy" in listed["access"]
            if not (each.declined and each.access == "direct" and copies_instead):
                yield each


def _not_stored(format_name: str, row: OnData, config: Config) -> str | None:
    jpeg_only = config.catalogue.formats[format_name].facts.jpeg_only
    if reason := why_not_stored(format_name, jpeg_only, config.datasets[row.dataset].medium):
        return reason
    has_unusual_files = row.keep_bytes and row.dataset in config.unusual
    if has_unusual_files and (reason := needs_plain_files(vars(row), config)):
        return f"{reason}, so it is measured on re-encoded copies"
    return None


def _undeclared(combination: Combination, config: Config) -> str | None:
    """What the loader's declaration or its adapter does not offer."""
    entry = config.catalogue.loaders[combination.loader]
    loader, in_place = entry.facts, config.datasets[combination.dataset].in_place
    medium = medium_named(config.datasets[combination.dataset].medium)
    if combination.recipe == "gpu" and not medium.can(Capability.GPU_DECODING):
        return f"the recipe 'gpu' decodes no {medium.name}"
    if combination.recipe == "faster" and not medium.can(Capability.FASTER):
        return f"`faster` has no shortcuts for {medium.name}"
    if combination.recipe not in loader.recipes:
        return f"it has no recipe '{combination.recipe}'"
    if reason := _not_stored(loader.format, combination, config):
        return reason
    if in_place not in ("", *loader.in_place):
        kind = "single files" if in_place == IMAGES else in_place
        return f"its adapter cannot read {kind} in place; it needs '{loader.format}'"
    if combination.ranks > 1 and not loader.sharding:
        return "its declaration names no `sharding`, so it cannot split the data over ranks"
    if combination.classes and not loader.filtering:
        return "its declaration names no `filtering`, so it cannot select classes"
    runs_function = config.runs_function(combination.transform, combination.dataset)
    is_unusual = combination.transform in config.transforms or runs_function
    if is_unusual and not reads_steps(entry.module, entry.plugin):
        return "its adapter uses neither Pipeline nor spec.steps, so it cannot know your transform"
    return None


def _not_by_length(combination: Combination, config: Config) -> str | None:
    medium = medium_named(config.datasets[combination.dataset].medium)
    if combination.batching != "by_length":
        return None
    if not medium.can(Capability.VARYING_LENGTH):
        return f"samples of {medium.name} have no length to be batched by"
    if "like_lengths" not in config.catalogue.loaders[combination.loader].facts.keeps:
        return "its library decides the order itself, and our adapter cannot batch by length"
    return None


def _declined(combination: Combination, config: Config) -> str | None:
    loader = config.catalogue.loaders[combination.loader].facts
    storage, dataset = config.storages[combination.storage], config.datasets[combination.dataset]
    protocol = storage.protocol(combination.access)
    if reason := _undeclared(combination, config) or _not_by_length(combination, config):
        return reason
    if dataset.in_place and combination.access == "copy":
        return "data in place is not copied"
    if combination.nodes > 1 and storage.needs_minio:
        return "loaderbench's own MinIO serves only the node that starts it; use your own bucket"
    if combination.nodes > 1 and combination.access == "copy":
        return "loaderbench copies to one node only"
    case = vars(combination) | {"protocol": protocol}
    case |= {"medium": dataset.medium, "in_place": dataset.in_place}
    if (reason := loader.declines(case)) or not config.python:
        return reason
    if storage.needs_minio and not minio_program():
        return "this storage needs MinIO's server, and no `minio` is on the PATH"
    consumer = config.consumers.get(combination.consumer)
    requires = _EVERY_LOADER_REQUIRES + (_MODELS_REQUIRE if consumer and consumer.model else [])
    requires += loader.requires + config.catalogue.formats[loader.format].facts.requires
    requires += medium_named(dataset.medium).decoders.get(combination.decoder, [])
    return lacking(config.python, requires, protocol == "s3")


def as_resumed(row: PlannedCombination) -> PlannedCombination:
    """The same loader on one node, without the settings that have no bearing on its state."""
    resumed = PlannedCombination(**fields_of(Combination, row), declined=row.declined)
    resumed.storage = "local" if row.access == "copy" else row.storage
    fixed: Document = {"consumer": NO_CONSUMER, "epochs": EPOCHS, "max_batches": None, "nodes": 1}
    return replace(resumed, **fixed, access="direct", ranks=row.ranks // row.nodes)


def tunings(config: Config) -> dict[str, list[PlannedCombination]]:
    """What can run, for each "experiment/dataset/storage" that is to be tuned."""
    asked: dict[str, list[PlannedCombination]] = {}
    for each in combinations(config, "tuning"):
        asked.setdefault(f"{each.experiment}/{each.stored}/{each.storage}", []).append(each)
    usable = {
        (row.experiment, row.dataset, row.storage)
        for rows in asked.values()
        for row in rows
        if not row.declined
    }
    for first, *_others in asked.values():
        # In the user's Python, what the machine lacks is a row like any other.
        if (first.experiment, first.dataset, first.storage) not in usable and not config.python:
            raise UserError(
                f"experiments.{first.experiment}: none of its loaders and recipes can read "
                f"'{first.storage}'."
            )
    return asked


def writes(config: Config) -> Iterator[PlannedWrite]:
    for name, experiment in config.experiments.items():
        if experiment.study != "ingestion":
            continue
        for values in rows_of(experiment, config):
            each = PlannedWrite(experiment=name, repetitions=experiment.repetitions, **values)
            each = each if each.mode == "raw" else replace(each, raw_samples=None)
            each.declined = _not_stored(each.format, each, config)
            medium = medium_named(config.datasets[each.dataset].medium)
            if each.mode == "raw" and not medium.can(Capability.RAW_ARRAYS):
                each.declined = f"the raw mode is not for {medium.name}"
            if config.python and not each.declined:
                requires = config.catalogue.formats[each.format].facts.requires
                each.declined = lacking(config.python, requires)
            if not each.declined:
                each.records = paths.repetitions(f"ingestion/{each.folder}", each.repetitions)
            yield each
