"""The forms in which a dataset is measured: with its own bytes, re-encoded, or shrunk."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.plain import Document
from loaderbench.model.settings import ORIGINAL, OnData
from loaderbench.workflow.plan.config import Config
from loaderbench.workflow.plan.experiments import Experiment
from loaderbench.workloads.jpeg_formats import why_not_stored
from loaderbench.workloads.medium import Capability, medium_named

FEW_FILES = 0.02  # the share that a format may need re-encoded, and still meet the others


def can_be_reencoded(spec: DatasetSpec) -> bool:
    return (
        not spec.generator
        and not spec.in_place
        and medium_named(spec.medium).can(Capability.REENCODING)
    )


def needs_plain_files(values: Document, config: Config) -> str | None:
    """Why a trial or a write with these settings cannot take unusual files, if it cannot."""
    spec, catalogue = config.datasets[values["dataset"]], config.catalogue
    if not can_be_reencoded(spec) or values.get("mode") == "raw":
        return None
    if values.get("decoder") in medium_named(spec.medium).decoders_without_rotation:
        return f"{values['decoder']} ignores the rotation that some files have"
    name = values.get("format") or catalogue.loaders[values["loader"]].facts.format
    jpeg_only = catalogue.formats[name].facts.jpeg_only
    if why_not_stored(name, jpeg_only, spec.medium):  # re-encoding would not help
        return None
    return why_not_stored(name, jpeg_only, spec.medium, has_unusual_files=True)


def _may_need_a_copy(values: Document, config: Config) -> bool:
    """Whether its format or its decoder may refuse an unusual file."""
    loader = config.catalogue.loaders.get(values.get("loader", ""))
    is_choosy = loader and loader.facts.refuses_some_files
    return bool(needs_plain_files(values, config)) or (
        bool(is_choosy) and can_be_reencoded(config.datasets[values["dataset"]])
    )


def rows_of(experiment: Experiment, config: Config) -> Iterator[Document]:
    """Yields each combination of an experiment's settings, once for each form of its dataset."""
    asked = experiment.values["keep_bytes"]
    for values in experiment.expanded():
        if values["keep_bytes"] != asked[0]:
            continue
        name, forms = values["dataset"], set(asked)
        if name in config.also_reencoded:
            forms.add(False)
        is_original = forms == {True} and values["short_side"] == ORIGINAL
        has_few = 0 < config.unusual.get(name, 0) <= FEW_FILES
        if is_original and has_few and _may_need_a_copy(values, config):
            yield values | {"keep_bytes": False, "stands_in": True}
            continue
        if name in config.unusual and needs_plain_files(values, config):
            forms.add(False)
        if not can_be_reencoded(config.datasets[name]):
            forms = {True}
        if values["short_side"] != ORIGINAL:
            forms = {False}
        for keep_bytes in sorted(forms, reverse=True):
            yield values | {"keep_bytes": keep_bytes}


def datasets_to_survey(config: Config) -> set[str]:
    """The datasets whose plan depends on whether they hold unusual files."""
    return {
        values["dataset"]
        for experiment in config.experiments.values()
        for values in experiment.expanded()
        if _may_need_a_copy(values, config)
    }


def with_stored_forms(config: Config, unusual: Mapping[str, float] | None = None) -> Config:
    """Adds the shrunk and re-encoded datasets. `unusual` has their shares of unusual files."""
    config, copies = replace(config, unusual=dict(unusual or {})), dict[str, DatasetSpec]()
    for key, experiment in config.experiments.items():
        changed = (values for values in rows_of(experiment, config) if not values["keep_bytes"])
        for dataset, side in dict.fromkeys((v["dataset"], v["short_side"]) for v in changed):
            original = config.datasets[dataset]
            name = OnData(dataset=dataset, short_side=side, keep_bytes=False).stored
            if name in config.datasets:
                raise UserError(
                    f"datasets.{name}: a copy of '{dataset}' needs this name. Rename it."
                )
            if side != ORIGINAL:
                _check_shrinking(f"experiments.{key}.short_side", original)
            short_side = None if side == ORIGINAL else side
            copies[name] = replace(original, name=name, short_side=short_side, keep_bytes=False)
    return replace(config, datasets=config.datasets | copies)


def _check_shrinking(key: str, spec: DatasetSpec) -> None:
    if spec.in_place:
        raise UserError(
            f"{key}: '{spec.name}' is in place, and shrinking needs a copy. Name the same source "
            "in a second dataset, without `in_place`."
        )
    if not medium_named(spec.medium).can(Capability.SHRINKING):
        raise UserError(f"{key}: {spec.medium} cannot be shrunk.")
