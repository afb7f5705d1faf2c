"""Merges the user's config over the defaults, and refuses what cannot run."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from loaderbench.errors import UserError, suggest
from loaderbench.plan.catalogue import ALL, Catalogue, read_yaml
from loaderbench.plan.consumers import NONE, resolve_consumer
from loaderbench.plan.locations import ROOT
from loaderbench.plan.paths import existing_path
from loaderbench.plan.presets import merge, over_presets, scaled
from loaderbench.plan.sources import resolve_dataset
from loaderbench.plan.storages import resolve_storage
from loaderbench.plan.studies import check_study, with_defaults
from loaderbench.records import Record

STAND_INS = {"ffhq": "ffhq-like", "imagenet": "imagenet-like"}


@dataclass(frozen=True)
class Config:
    """Holds only what the experiments under `run` use, with every default filled in."""

    experiments: dict[str, Record]
    datasets: dict[str, Record]
    storages: dict[str, Record]
    prices: dict[str, Record]  # by storage
    consumers: dict[str, Record]  # without `none`
    hourly_prices: dict[str, float]  # by consumer
    accelerator: Record  # emulated; what rows without a consumer are asked to feed
    cluster: Record
    limits: Record
    seed: int
    catalogue: Catalogue
    given: Record  # what the user defined, which the tuner's config needs again


def load_config(given: Mapping[str, Any], bases: Sequence[Path]) -> Config:
    """A relative path is looked for under each of `bases` in turn."""
    user = over_presets(dict(given))
    defaults = read_yaml(ROOT / "config" / "config.yaml")
    merged = merge(defaults, user)
    own_experiments = [n for n in user.get("experiments", {}) if n not in defaults["experiments"]]
    run = user.get("run") or own_experiments or defaults["run"]
    _check_names("run", run, merged["experiments"])

    catalogue = Catalogue(
        [str(existing_path("plugins", each, bases)) for each in merged["plugins"]]
    )
    experiments = {
        name: scaled(
            with_defaults(
                merged["experiments"][name], defaults["defaults"], user.get("defaults", {})
            ),
            merged["scale"],
        )
        for name in run
    }
    keys = {name: f"datasets.{name}.source" for name in merged["datasets"]}
    given_paths = _put_real_data_in_place(merged, experiments)
    keys |= {name: name for name in given_paths}
    for name, experiment in experiments.items():
        for kind in (each for each in ("loaders", "formats") if experiment[each] == [ALL]):
            experiment[kind] = list(getattr(catalogue, kind))
        check_study(f"experiments.{name}", experiment, user.get("experiments", {}).get(name, {}))
        _check_experiment(f"experiments.{name}", experiment, merged, catalogue)

    loading = {name: each for name, each in experiments.items() if each["study"] != "ingestion"}
    storages = {name: merged["storages"][name] for name in _used(loading, "storages")}
    consumers = {
        name: merged["consumers"][name]
        for name in (each["consumer"] for each in loading.values())
        if name != NONE
    }
    return Config(
        experiments,
        {
            name: resolve_dataset(
                name,
                scaled(merged["datasets"][name], merged["scale"]),
                merged["seed"],
                keys[name],
                bases,
            )
            for name in _used(experiments, "datasets")
        },
        {name: resolve_storage(name, each, bases) for name, each in storages.items()},
        {name: merged["prices"] | each.get("prices", {}) for name, each in storages.items()},
        {name: resolve_consumer(name, each) for name, each in consumers.items()},
        {
            name: each.get("price_per_hour", merged["price_per_hour"])
            for name, each in consumers.items()
        },
        _accelerator(merged),
        merged["cluster"],
        {name: merged[name] for name in ("timeout_s", "stall_s")},
        merged["seed"],
        catalogue,
        {key: merged[key] for key in ("plugins", "seed", "scale")}
        | _definitions(user, merged, given_paths),
    )


def _put_real_data_in_place(merged: Record, experiments: Mapping[str, Record]) -> list[str]:
    """Applies `ffhq`, `imagenet` and `data`, and returns those that were given."""
    datasets = merged["datasets"]
    given = [name for name in (*STAND_INS, "data") if name in merged]
    for name in given:
        stand_in = STAND_INS.get(name)
        if stand_in and stand_in not in _used(experiments, "datasets"):
            raise UserError(
                f"{name}: no experiment under `run` uses '{stand_in}', which it replaces."
            )
        size = {"samples": datasets[stand_in]["samples"]} if stand_in else {}
        datasets[name] = size | datasets.get(name, {}) | {"source": merged[name]}
        for experiment in experiments.values():
            named = [name if each == stand_in else each for each in experiment.get("datasets", [])]
            experiment["datasets"] = list(dict.fromkeys(named)) if stand_in else [name]
    return given


def _definitions(user: Record, merged: Record, given_paths: Sequence[str]) -> Record:
    datasets = user.get("datasets", {}) | {name: merged["datasets"][name] for name in given_paths}
    return {"datasets": datasets} | {key: user.get(key, {}) for key in ("storages", "consumers")}


def _accelerator(merged: Record) -> Record:
    emulated = {name: each for name, each in merged["consumers"].items() if "step_s" in each}
    _check_names("accelerator", [name := merged["accelerator"]], emulated)
    return resolve_consumer(name, emulated[name])


def _used(experiments: Mapping[str, Record], key: str) -> list[str]:
    return list(dict.fromkeys(name for each in experiments.values() for name in each.get(key, [])))


def _check_names(key: str, names: Iterable[str], known: Mapping[str, object]) -> None:
    for name in names:
        if name not in known:
            raise UserError(f"{key}: '{name}' is unknown. {suggest(name, known)}")


def _check_experiment(key: str, experiment: Record, merged: Record, catalogue: Catalogue) -> None:
    if not experiment.get("datasets"):
        raise UserError(f"{key}: the key 'datasets' is missing.")
    _check_names(f"{key}.datasets", experiment["datasets"], merged["datasets"])
    _check_names(f"{key}.loaders", experiment["loaders"], catalogue.loaders)
    _check_names(f"{key}.formats", experiment["formats"], catalogue.formats)
    _check_names(f"{key}.storages", experiment["storages"], merged["storages"])
    recipes = {n: None for each in catalogue.loaders.values() for n in each.facts["recipes"]}
    _check_names(f"{key}.recipes", experiment["recipes"], recipes)
    knobs = {k: None for each in catalogue.loaders.values() for r in recipes for k in each.knobs(r)}
    _check_names(f"{key}.knobs", experiment["knobs"], knobs)
    if NONE in merged["consumers"]:
        raise UserError(f"consumers.{NONE}: this name stands for no consumer. Choose another.")
    _check_names(f"{key}.consumer", [experiment["consumer"]], {NONE: {}, **merged["consumers"]})
    _check_nodes(key, experiment, merged["cluster"])


def _check_nodes(key: str, experiment: Record, cluster: Record) -> None:
    nodes, others = experiment["nodes"], len(cluster.get("commands", []))
    if nodes > 1 + others:
        raise UserError(
            f"{key}.nodes: {nodes} nodes need a command for each but this one in "
            f"cluster.commands, which has {others}."
        )
    for ranks in (each for each in experiment["ranks"] if each % nodes):
        raise UserError(f"{key}.ranks: {ranks} cannot be split evenly over {nodes} nodes.")
