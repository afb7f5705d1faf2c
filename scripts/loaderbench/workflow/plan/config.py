"""Merges the user's config over the defaults, and refuses what cannot run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from loaderbench import ROOT
from loaderbench.errors import UserError, check_names
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.datasets import DatasetSpec, is_markers
from loaderbench.model.environment import Environment
from loaderbench.model.plain import Document
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.settings import NO_CONSUMER, WAYS
from loaderbench.model.storages import Prices, Storage
from loaderbench.model.trials import Cluster
from loaderbench.workflow.plan.catalogue import ALL, Catalogue, read_yaml
from loaderbench.workflow.plan.consumers import resolve_consumer
from loaderbench.workflow.plan.cuda_envs import wants_cuda
from loaderbench.workflow.plan.default_study import (
    FIRST_LOOK,
    RANDOM_JPEGS,
    fit_default_study,
    name_notices,
)
from loaderbench.workflow.plan.experiments import (
    Experiment,
    check_study,
    experiment_of,
    with_defaults,
    with_top_level_keys,
)
from loaderbench.workflow.plan.media import fit_subset, fit_to_medium, pack_for
from loaderbench.workflow.plan.presets import merge, over_presets, scaled
from loaderbench.workflow.plan.sources import resolve_dataset
from loaderbench.workflow.plan.storages import in_place_storage, resolve_storage
from loaderbench.workflow.plan.transforms import resolve_transform
from loaderbench.workflow.plan.users_paths import existing_path
from loaderbench.workflow.plan.users_python import describe_python
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench_runtime.processing import TransformSpec

MOST_TRIALS = 100_000
STAND_INS = {"ffhq": "ffhq-like", "imagenet": "imagenet-like"}


@dataclass(frozen=True)
class Config:
    """Holds only what the experiments under `run` use, with every default filled in."""

    experiments: dict[str, Experiment]
    datasets: dict[str, DatasetSpec]  # a Plan adds the shrunk and re-encoded ones
    storages: dict[str, Storage]
    prices: dict[str, Prices]  # by storage
    consumers: dict[str, ConsumerSpec]  # without `none`
    transforms: dict[str, TransformSpec]  # the user's own
    hourly_prices: dict[str, float]  # by consumer
    accelerator: ConsumerSpec
    currency: str
    cluster: Cluster
    limits: TimeLimits
    seed: int
    python: Environment | None  # the user's, in place of our envs
    cuda: bool  # whether our envs get a CUDA build of torch
    catalogue: Catalogue
    definitions: Document  # the user's, which the tuner's config needs again
    notices: list[str]  # for the run's first lines
    also_reencoded: frozenset[str]  # the datasets with `keep_bytes: false`
    # By dataset, the share of its files that some libraries cannot take.
    unusual: dict[str, float] = field(default_factory=dict)

    @property
    def needs_our_own_envs(self) -> bool:
        """Whether the envs `harness` and `report` are needed, or Snakemake's Python does their
        jobs.
        """
        has_minio = any(each.needs_minio for each in self.storages.values())
        return not self.python and (has_minio or list(self.experiments) != [FIRST_LOOK])

    def runs_own_function(self, transform: str) -> bool:
        return transform in self.transforms and bool(self.transforms[transform].function)

    def runs_function(self, transform: str, dataset: str) -> bool:
        """Whether a transform is Python, the user's own or a built-in such as `randaugment`."""
        processing = medium_named(self.datasets[dataset].medium).processing
        spec = self.transforms.get(transform, TransformSpec(transform))
        return processing.runs_function(processing.steps(spec))

    def dataset(self, name: str) -> DatasetSpec:
        """The spec of one of the user's datasets, or of a medium's markers."""
        if not is_markers(name):
            return self.datasets[name]
        medium = self.catalogue.generators[name[1:]].medium
        count = medium_named(medium).marker_count
        return DatasetSpec(name=name, seed=0, medium=medium, generator=name[1:], samples=count)


def load_config(given: Mapping[str, Any], bases: Sequence[Path]) -> Config:
    """A relative path is looked for under each of `bases` in turn."""
    user = over_presets(dict(given))
    defaults = read_yaml(ROOT / "config" / "config.yaml")
    python = describe_python(user["python"], bases) if "python" in user else None
    own_experiments = [n for n in user.get("experiments", {}) if n not in defaults["experiments"]]
    run = user.get("run") or own_experiments or defaults["run"]
    check_names("run", run, defaults["experiments"] | user.get("experiments", {}))
    notices = list(name_notices(user, defaults["experiments"], run))
    user = with_top_level_keys(user, defaults, run)
    fit_default_study(defaults, user)
    merged = merge(defaults, user)

    catalogue = Catalogue(
        [str(existing_path("plugins", each, bases)) for each in merged["plugins"]]
    )
    experiments = {
        name: scaled(
            with_defaults(
                merged["experiments"][name],
                defaults["defaults"],
                user.get("defaults", {}),
            ),
            merged["scale"],
        )
        for name in run
    }
    keys = {name: f"datasets.{name}.source" for name in merged["datasets"]}
    given_paths = _put_real_data_in_place(merged, experiments)
    keys |= {name: name for name in given_paths}
    if "data" in given_paths and "run" not in user:
        experiments.pop(RANDOM_JPEGS, None)  # on the user's data, it would repeat `loading`
    for name, experiment in experiments.items():
        for kind in ("loaders", "formats"):
            if experiment[kind] == [ALL]:
                experiment[kind] = list(getattr(catalogue, kind))
        check_study(f"experiments.{name}", experiment, user.get("experiments", {}).get(name, {}))
        _check_experiment(f"experiments.{name}", experiment, merged, catalogue)

    datasets = {
        name: resolve_dataset(
            name,
            scaled(merged["datasets"][name], merged["scale"]),
            merged,
            keys[name],
            bases,
            catalogue,
            _transforms_named_for(name, experiments, user),
        )
        for name in _used(experiments, "datasets")
    }
    media = (medium_named(datasets[name].medium) for name in given_paths)
    if "run" not in user and not all(each.can(Capability.BUILT_IN_MODELS) for each in media):
        experiments.pop("training", None)  # its accelerator has the pace of an image model
    if "data" in given_paths and "samples" not in user.get("datasets", {}).get("data", {}):
        fit_subset(datasets["data"], merged["datasets"]["data"])
    for name, each in experiments.items():
        chosen = user.get("defaults", {}) | user.get("experiments", {}).get(name, {})
        fit_to_medium(f"experiments.{name}", each, chosen, datasets)
    loading = {name: each for name, each in experiments.items() if each["study"] != "ingestion"}
    consumers = {
        name: merged["consumers"][name]
        for name in (each["consumer"] for each in loading.values())
        if name != NO_CONSUMER
    }
    typed = {name: experiment_of(each) for name, each in experiments.items()}
    _check_size(typed)
    also_reencoded = frozenset(name for name, each in datasets.items() if not each.keep_bytes)
    datasets = {name: replace(each, keep_bytes=True) for name, each in datasets.items()}
    in_place = {name: in_place_storage(each) for name, each in datasets.items() if each.in_place}
    for name, each in experiments.items():
        if name not in loading and (unread := in_place.keys() & each["datasets"]):
            raise UserError(
                f"experiments.{name}: '{min(unread)}' is in place, so it is not ingested."
            )
    copying = {n: each for n, each in loading.items() if set(each["datasets"]) - set(in_place)}
    named = {name: merged["storages"][name] for name in _used(copying, "storages")}
    storages = {name: resolve_storage(name, each, bases) for name, each in named.items()}
    storages |= {each.name: each for each in in_place.values()}
    return Config(
        typed,
        datasets,
        storages,
        {n: Prices(**merged["prices"] | named.get(n, {}).get("prices", {})) for n in storages},
        {name: resolve_consumer(name, each, bases) for name, each in consumers.items()},
        _transforms_of(loading, datasets, merged["transforms"], bases),
        {
            n: c.get("price_per_hour", merged["price_per_hour"])
            for n, c in merged["consumers"].items()
        },
        accelerator_of(merged),
        merged["currency"],
        Cluster(**merged["cluster"]),
        TimeLimits(merged["timeout_s"], merged["stall_s"]),
        merged["seed"],
        python,
        wants_cuda(merged.get("cuda")),
        catalogue,
        {key: merged[key] for key in ("plugins", "seed", "scale")}
        | {"python": python and python.python, "cuda": merged.get("cuda")}
        | _definitions(user, merged, given_paths),
        notices,
        also_reencoded,
    )


def _transforms_named_for(
    dataset: str, experiments: Mapping[str, Document], user: Document
) -> set[str]:
    """The built-in transforms that the user asks for on a dataset, or changes for it."""
    users = (name for name, each in experiments.items() if dataset in each["datasets"])
    chosen = (user.get("defaults", {}) | user.get("experiments", {}).get(n, {}) for n in users)
    named = (each["transform"] for each in chosen if "transform" in each)
    return {user.get("transforms", {}).get(name, {}).get("like", name) for name in named}


def _transforms_of(
    experiments: Mapping[str, Document],
    datasets: Mapping[str, DatasetSpec],
    defined: Document,
    bases: Sequence[Path],
) -> dict[str, TransformSpec]:
    """The user's own, of those in use. A corpus is told the length to be packed to."""
    own = {}
    for name, each in experiments.items():
        for spec in (datasets[dataset] for dataset in each["datasets"]):
            known = {*medium_named(spec.medium).transforms, *defined}
            check_names(f"experiments.{name}.transform", [used := each["transform"]], known)
            if used in defined:
                own[used] = resolve_transform(used, defined[used], medium_named(spec.medium), bases)
            pack_for(spec, own.get(used, TransformSpec(used)))
    return own


def _check_size(experiments: Mapping[str, Experiment]) -> None:
    counts = {name: each.count() for name, each in experiments.items()}
    if (total := sum(counts.values())) > MOST_TRIALS:
        largest = max(counts, key=counts.__getitem__)
        raise UserError(
            f"this plan has {total:,} trials, and the limit is {MOST_TRIALS:,}. Of them, "
            f"experiments.{largest} has {counts[largest]:,}: shorten its lists, or lower its "
            "`repetitions`."
        )


def _put_real_data_in_place(merged: Document, experiments: Mapping[str, Document]) -> list[str]:
    """Applies `ffhq`, `imagenet` and `data`, and returns those that were given."""
    datasets = merged["datasets"]
    given = [name for name in (*STAND_INS, "data") if name in merged]
    if "data" in given and len(given) > 1:
        raise UserError(f"data: it replaces every experiment's dataset, so leave out `{given[0]}`.")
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


def _definitions(user: Document, merged: Document, given_paths: Sequence[str]) -> Document:
    datasets = user.get("datasets", {}) | {name: merged["datasets"][name] for name in given_paths}
    return {"datasets": datasets} | {
        key: user.get(key, {}) for key in ("storages", "consumers", "transforms")
    }


def accelerator_of(merged: Document) -> ConsumerSpec:
    emulated = {name: each for name, each in merged["consumers"].items() if "step_s" in each}
    check_names("accelerator", [name := merged["accelerator"]], emulated)
    return resolve_consumer(name, emulated[name])


def _used(experiments: Mapping[str, Document], key: str) -> list[str]:
    return list(dict.fromkeys(name for each in experiments.values() for name in each.get(key, [])))


def _check_experiment(
    key: str, experiment: Document, merged: Document, catalogue: Catalogue
) -> None:
    if not experiment.get("datasets"):
        raise UserError(f"{key}: the key 'datasets' is missing.")
    check_names(f"{key}.datasets", experiment["datasets"], merged["datasets"])
    check_names(f"{key}.loaders", experiment["loaders"], catalogue.loaders)
    check_names(f"{key}.formats", experiment["formats"], catalogue.formats)
    check_names(f"{key}.storages", experiment["storages"], merged["storages"])
    recipes = {n: None for each in catalogue.loaders.values() for n in each.facts.recipes}
    of_one = {f"{n}/{r}": None for n, each in catalogue.loaders.items() for r in each.facts.recipes}
    check_names(f"{key}.recipes", experiment["recipes"], recipes | of_one)
    ways = [f"{name}/{way}" for name in catalogue.loaders for way in WAYS]
    check_names(f"{key}.access", experiment["access"], [*WAYS, *ways])
    knobs = {
        k: None
        for each in catalogue.loaders.values()
        for r in recipes
        for k in each.facts.knobs_of(r)
    }
    check_names(f"{key}.knobs", experiment["knobs"], knobs)
    if NO_CONSUMER in merged["consumers"]:
        raise UserError(
            f"consumers.{NO_CONSUMER}: this name stands for no consumer. Choose another."
        )
    check_names(
        f"{key}.consumer", [experiment["consumer"]], {NO_CONSUMER: {}, **merged["consumers"]}
    )
    _check_nodes(key, experiment, merged["cluster"])


def _check_nodes(key: str, experiment: Document, cluster: Document) -> None:
    nodes, others = experiment["nodes"], len(cluster.get("commands", []))
    if nodes > 1 + others:
        raise UserError(
            f"{key}.nodes: {nodes} nodes need a command for each but this one in "
            f"cluster.commands, which has {others}."
        )
    for ranks in experiment["ranks"]:
        if ranks % nodes:
            raise UserError(f"{key}.ranks: {ranks} cannot be split evenly over {nodes} nodes.")
