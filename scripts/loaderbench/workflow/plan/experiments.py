"""An experiment, and what sets its four kinds apart: their keys and their defaults."""

import math
import os
from collections.abc import Iterator
from dataclasses import MISSING, dataclass
from itertools import product
from typing import Any

from loaderbench.errors import UserError
from loaderbench.model.plain import Document, from_plain
from loaderbench.model.settings import Combination, Write, settings_of
from loaderbench.system.limits import usable_cores, usable_memory
from loaderbench.workflow.plan.presets import config_schema, merge

_SHARED = ("study", "datasets", "short_side", "keep_bytes", "repetitions")
_OWN_KEYS = {
    "ingestion": [facts.key for facts in settings_of(Write).values()],
    "tuning": ["memory_gb", "finalists"],
}
_NOT_IN_RESUME = ("consumer", "epochs", "budget_s", "full_samples", "references", "must_resume")
_ONE_NODE = {"nodes": 1, "access": ["direct"], "max_batches": None}
_FIXED = {
    "tuning": (_ONE_NODE | {"ranks": [1]}, "the tuner runs whole epochs in one rank"),
    "resume": (_ONE_NODE, "the resume study runs whole epochs on one node"),
}
_OUTERMOST = ("dataset", "short_side", "storage", "access")  # in the order of rows


@dataclass(kw_only=True)
class Experiment:
    study: str
    repetitions: int
    full_samples: int = 0
    references: bool
    must_resume: bool = False
    budget_s: float = 0
    memory_gb: float = 0
    finalists: int = 0
    values: dict[str, list[Any]]  # of each setting, by its field's name

    def count(self) -> int:
        """The most trials or writes that it has, or the settings that the tuner may choose from."""
        repetitions = 1 if self.study == "tuning" else self.repetitions
        return repetitions * math.prod(map(len, self.values.values()))

    def expanded(self) -> Iterator[Document]:
        names = [*filter(self.values.get, _OUTERMOST), *self.values]
        names = list(dict.fromkeys(names))
        for values in product(*map(self.values.__getitem__, names)):
            yield dict(zip(names, values, strict=True))


def experiment_of(keys: Document) -> Experiment:
    values = {}
    for name, facts in settings_of(Write if keys["study"] == "ingestion" else Combination).items():
        given = keys.get(facts.key, MISSING)
        values[name] = [facts.default] if given is MISSING else given if facts.many else [given]
    return from_plain(Experiment, keys | {"values": values})


def cores() -> int:
    """The cores to plan for.

    A variable keeps them, since a cluster's job must plan the same again.
    """
    count = os.environ.setdefault("LOADERBENCH_CORES", str(usable_cores()))
    if not count.isdecimal() or not 1 <= int(count) <= 512:
        raise UserError(f"LOADERBENCH_CORES: '{count}' is not a number from 1 to 512.")
    return int(count)


def with_defaults(experiment: Document, ours: Document, users: Document) -> Document:
    given = users | experiment
    if given.get("study") == "tuning":
        return ours | _tuning_defaults() | given
    if given.get("study") == "resume":
        return ours | {"recipes": ["stock", "tuned"], "repetitions": 1} | given
    # Whoever sets the repetitions gets just so many, unless they set a budget too.
    return ours | ({"budget_s": 0} if "repetitions" in given else {}) | given


def _tuning_defaults() -> Document:
    return {
        "recipes": ["tuned", "stock"],
        "batch_size": [64, 32, 128, 256],
        "workers": list(dict.fromkeys([cores(), max(1, cores() // 2), 2 * cores()])),
        "budget_s": 300,
        "memory_gb": max(1, int(0.8 * usable_memory() / 1e9)),
        "finalists": 3,
    }


def _owner(name: str) -> str:
    return next((study for study, keys in _OWN_KEYS.items() if name in keys), "loading")


def _takes(study: str, name: str) -> bool:
    is_borrowed = study == "tuning" or (study == "resume" and name not in _NOT_IN_RESUME)
    return name in _SHARED or _owner(name) == study or (_owner(name) == "loading" and is_borrowed)


def with_top_level_keys(user: Document, ours: Document, run: list[str]) -> Document:
    """Moves a key such as `budget_s` from the top level into each experiment that takes it."""
    keys = config_schema()["$defs"]["experiment"]["properties"].keys() - ours.keys()
    merged, moved = merge(ours, user), dict[str, Document]()
    for key in sorted(keys & user.keys()):
        studies = {n: (merged["defaults"] | merged["experiments"][n])["study"] for n in run}
        if not (takers := [name for name, study in studies.items() if _takes(study, key)]):
            raise UserError(f"{key}: this key is for experiments with study: {_owner(key)}.")
        for name in takers:
            moved.setdefault(name, {})[key] = user[key]
    return merge(user, {"experiments": moved})


def check_study(key: str, experiment: Document, given: Document) -> None:
    study = experiment["study"]
    for name in sorted(given):
        if not _takes(study, name):
            raise UserError(
                f"{key}.{name}: this key is for experiments with study: {_owner(name)}."
            )
    if study == "tuning" and not experiment["budget_s"]:
        raise UserError(f"{key}.budget_s: the tuner needs some time to search.")
    if study == "tuning" and experiment.get("batching", [])[1:]:
        raise UserError(f"{key}.batching: the tuner takes one. Compare them in a loading study.")
    fixed, why = _FIXED.get(study, ({}, ""))
    for name, value in fixed.items():
        if experiment.get(name) != value:
            raise UserError(f"{key}.{name}: {why}, and copies nothing.")
