"""Expands experiments into the combinations that they compare."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from loaderbench.plan.config import Config
from loaderbench.plan.storages import is_s3

# An experiment's list, and the field of a combination that takes each of its values.
_AXES = {
    "datasets": "dataset",
    "storages": "storage",
    "access": "access",
    "loaders": "loader",
    "recipes": "recipe",
    "batch_size": "batch_size",
    "workers": "workers",
    "ranks": "ranks",
}


@dataclass(frozen=True)
class Combination:
    experiment: str
    dataset: str
    loader: str
    recipe: str
    storage: str
    access: str
    transform: str
    consumer: str
    batch_size: int
    workers: int
    ranks: int
    epochs: int
    repetitions: int

    @property
    def folder(self) -> str:
        """Under results/trials. Without the experiment, so that two of them share equal trials."""
        settings = f"{self.recipe}-{self.transform}-b{self.batch_size}-w{self.workers}"
        copied = "-copy" if self.access == "copy" else ""
        return f"{self.dataset}/{self.storage}/{self.loader}/{settings}-e{self.epochs}{copied}"


def combinations(config: Config) -> Iterator[Combination]:
    for name, experiment in config.experiments.items():
        if experiment["study"] != "loading":
            continue
        fixed = {key: experiment[key] for key in ("transform", "consumer", "epochs", "repetitions")}
        for values in product(*(experiment[axis] for axis in _AXES)):
            each = Combination(name, **fixed, **dict(zip(_AXES.values(), values, strict=True)))
            # On the local disk there is nothing to copy, so both ways are the one direct row.
            if each.storage != "local":
                yield each
            elif each.access == experiment["access"][0]:
                yield replace(each, access="direct")


def declined(combination: Combination, config: Config) -> str | None:
    """Why the loader's declaration rules this combination out, if it does."""
    loader = config.catalogue.loaders[combination.loader]
    if combination.recipe not in loader.facts["recipes"]:
        return f"it has no recipe '{combination.recipe}'"
    on_disk = combination.access == "copy" or not is_s3(config.storages[combination.storage])
    return loader.declines({**vars(combination), "protocol": "file" if on_disk else "s3"})


@dataclass(frozen=True)
class Write:
    """A row of the ingestion study."""

    experiment: str
    dataset: str
    format: str
    mode: str
    raw_samples: int | None
    repetitions: int

    @property
    def folder(self) -> str:
        """Under results/ingestion."""
        return f"{self.dataset}/{self.format}/{self.mode}{self.raw_samples or ''}"

    @property
    def records(self) -> list[str]:
        numbers = range(1, self.repetitions + 1)
        return [f"results/ingestion/{self.folder}/{number}.json" for number in numbers]


def writes(config: Config) -> Iterator[Write]:
    for name, experiment in config.experiments.items():
        if experiment["study"] == "ingestion":
            for dataset, mode, format_name in product(
                experiment["datasets"], experiment["modes"], experiment["formats"]
            ):
                raw_samples = experiment.get("raw_samples") if mode == "raw" else None
                yield Write(
                    name, dataset, format_name, mode, raw_samples, experiment["repetitions"]
                )
