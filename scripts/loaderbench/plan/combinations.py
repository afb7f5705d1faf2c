"""Expands experiments into the combinations that they compare."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

from loaderbench.errors import UserError
from loaderbench.plan.config import Config
from loaderbench.plan.consumers import NONE
from loaderbench.plan.storages import is_s3, is_users
from loaderbench.records import Record, canonical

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
_FIXED = (
    "transform",
    "consumer",
    "nodes",
    "classes",
    "max_batches",
    "epochs",
    "repetitions",
    "full_samples",
)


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
    nodes: int
    classes: list[str] | None
    max_batches: int | None
    epochs: int
    repetitions: int
    full_samples: int
    knobs: Record

    @property
    def selection(self) -> str:
        """A name for its class filter that any filesystem takes."""
        return hashlib.sha256(canonical(sorted(self.classes or [])).encode()).hexdigest()[:8]

    @property
    def folder(self) -> str:
        """Under results/trials. Without the experiment, so that two of them share equal trials."""
        optional = {
            "copy": self.access == "copy",
            f"r{self.ranks}": self.ranks > 1,
            f"n{self.nodes}": self.nodes > 1,
            f"classes{self.selection}": self.classes,
            f"cut{self.max_batches}": self.max_batches,
            **{f"{name}{value}": True for name, value in self.knobs.items()},
            f"into-{self.consumer}": self.consumer != NONE,
        }
        settings = [self.recipe, self.transform, f"b{self.batch_size}", f"w{self.workers}"]
        settings += [f"e{self.epochs}", *(part for part, applies in optional.items() if applies)]
        return f"{self.dataset}/{self.storage}/{self.loader}/{'-'.join(settings)}"


def combinations(config: Config, study: str = "loading") -> Iterator[Combination]:
    for name, experiment in config.experiments.items():
        if experiment["study"] != study:
            continue
        fixed: Record = {key: experiment.get(key) for key in _FIXED}
        for values in product(*(experiment[axis] for axis in _AXES)):
            axes = dict(zip(_AXES.values(), values, strict=True))
            declared = config.catalogue.loaders[axes["loader"]].knobs(axes["recipe"])
            knobs = {k: experiment["knobs"].get(k, choices[0]) for k, choices in declared.items()}
            each = Combination(name, **fixed, **axes, knobs=knobs)
            # On the local disk there is nothing to copy, so both ways are the one direct row.
            if each.storage != "local":
                yield each
            elif each.access == experiment["access"][0]:
                yield replace(each, access="direct")


def declined(combination: Combination, config: Config) -> str | None:
    """Why the loader's declaration or the storage rules this combination out, if either does."""
    loader = config.catalogue.loaders[combination.loader]
    if combination.recipe not in loader.facts["recipes"]:
        return f"it has no recipe '{combination.recipe}'"
    if combination.ranks > 1 and "sharding" not in loader.facts:
        return "its declaration names no `sharding`, so it cannot split the data over ranks"
    if combination.classes and "filtering" not in loader.facts:
        return "its declaration names no `filtering`, so it cannot select classes"
    storage = config.storages[combination.storage]
    if combination.nodes > 1 and is_s3(storage) and not is_users(storage):
        return "loaderbench's own MinIO serves only the node that starts it; use your own bucket"
    if combination.nodes > 1 and combination.access == "copy":
        return "loaderbench copies to one node only"
    on_disk = combination.access == "copy" or not is_s3(storage)
    return loader.declines({**vars(combination), "protocol": "file" if on_disk else "s3"})


def tunings(config: Config) -> dict[tuple[str, str, str], list[Combination]]:
    """What can run, for each experiment, dataset and storage that is to be tuned."""
    found: dict[tuple[str, str, str], list[Combination]] = {}
    for each in combinations(config, "tuning"):
        candidates = found.setdefault((each.experiment, each.dataset, each.storage), [])
        if not declined(each, config):
            candidates.append(each)
    for name, _dataset, storage in (key for key, candidates in found.items() if not candidates):
        raise UserError(
            f"experiments.{name}: none of its loaders and recipes can read '{storage}'."
        )
    return found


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
