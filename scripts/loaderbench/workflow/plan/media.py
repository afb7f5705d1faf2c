"""Fits experiments and datasets to their medium."""

from collections.abc import Mapping

from loaderbench.errors import UserError, check_names
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.plain import Document
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench_runtime.processing import TransformSpec


def fit_to_medium(
    key: str, experiment: Document, given: Document, datasets: Mapping[str, DatasetSpec]
) -> None:
    """Fills in the medium's own defaults for the keys that are not among the `given` ones."""
    media = {datasets[name].medium: name for name in experiment["datasets"]}
    medium = medium_named(next(iter(media)))
    if not medium.can(Capability.RAW_ARRAYS) and "modes" not in given:
        experiment["modes"] = ["encoded"]
    if experiment["study"] == "ingestion":
        return
    if len(media) > 1:
        held = " and ".join(f"'{name}' has {each}" for each, name in media.items())
        raise UserError(f"{key}.datasets: {held}. Give each medium an experiment of its own.")
    if "transform" not in given:
        experiment["transform"] = medium.default_transform
    if "batch_size" not in given:
        experiment["batch_size"] = [
            each // medium.batch_divisor for each in experiment["batch_size"]
        ]
    is_packed = medium.can(Capability.DOCUMENTS)
    if is_packed and "workers" not in given and experiment["study"] != "resume":
        # With nothing to decode, handing a batch over from a worker can cost more than making it.
        experiment["workers"] = [0, *experiment["workers"]]
    if not medium.decoders:
        if "decoders" in experiment:
            raise UserError(f"{key}.decoders: there is no decoder to choose for {medium.name}.")
        return
    chosen = experiment.setdefault("decoders", list(medium.decoders)[:1])
    experiment["decoders"] = chosen = list(medium.decoders) if chosen == ["all"] else chosen
    check_names(f"{key}.decoders", chosen, medium.decoders)
    if experiment["study"] == "tuning" and chosen[1:]:
        raise UserError(f"{key}.decoders: the tuner takes one. Compare them in a loading study.")


def fit_subset(spec: DatasetSpec, settings: Document) -> None:
    """Shrinks the default subset for a medium whose samples each cost many times an image."""
    spec.samples = spec.samples and max(1, spec.samples // medium_named(spec.medium).batch_divisor)
    settings["samples"] //= medium_named(spec.medium).batch_divisor  # for the tuner's config


def pack_for(spec: DatasetSpec, transform: TransformSpec) -> None:
    if not medium_named(spec.medium).can(Capability.DOCUMENTS):
        return
    length = medium_named(spec.medium).processing.steps(transform)[0].length
    if spec.length not in (None, length):
        raise UserError(
            f"datasets.{spec.name}: it is packed once, and transforms ask for both {spec.length:,} "
            f"and {length:,} tokens. Name the same source in a second dataset."
        )
    spec.length = length
