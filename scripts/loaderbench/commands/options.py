"""The config of a command that runs without Snakemake, given as it is to Snakemake."""

import argparse
from functools import partial
from pathlib import Path

import yaml

from loaderbench import ROOT
from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.plain import Document
from loaderbench.model.source_options import SOURCE_OPTIONS, option_for
from loaderbench.system.yaml_limits import refuse_oversized_yaml
from loaderbench.workflow.plan.catalogue import Catalogue, read_yaml
from loaderbench.workflow.plan.presets import merge, over_presets
from loaderbench.workflow.plan.sources import resolve_dataset
from loaderbench.workflow.plan.users_paths import existing_path


def add_config_options(parser: argparse.ArgumentParser, keys: str) -> None:
    add = partial(parser.add_argument, default=[])
    add("--configfile", metavar="FILE", action="append", help="your config, as for the benchmark")
    add("--config", metavar="KEY=VALUE", action="extend", nargs="+", help=keys)


def add_source_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", help="a folder, an archive, s3://bucket/prefix, or a dataset of your config")
    for key in SOURCE_OPTIONS:
        add(option_for(key), help=f"as a dataset's key `{key}`")


def source_from(
    asked: argparse.Namespace, config: Document, catalogue: Catalogue, **keys: object
) -> DatasetSpec:
    """The whole of it. One of `keys` takes the place of the config's, or with None removes that."""
    settings: Document = {"source": asked.source}
    if asked.source in config["datasets"] and not Path(asked.source).exists():
        settings = dict(config["datasets"][asked.source])
        if asked.source in config:  # as with --config data=PATH
            settings["source"] = config[asked.source]
        if not settings.keys() & {"source", "download"}:
            raise UserError(f"the dataset '{asked.source}' has no source.")
    given = {key: getattr(asked, key) for key in SOURCE_OPTIONS if getattr(asked, key)}
    settings = {k: v for k, v in (settings | given | keys).items() if v is not None}
    checked = over_presets({"datasets": {"source": settings}})["datasets"]["source"]
    return resolve_dataset("source", checked, config, "source", [Path.cwd()], catalogue)


def read_config_file(name: str) -> Document:
    if (path := existing_path("--configfile", name, [Path.cwd()])).is_dir():
        raise UserError(f"--configfile: '{name}' is a folder.")
    if not isinstance(document := read_yaml(path) or {}, dict):
        raise UserError(f"{name} is not a mapping of keys to values.")
    return document


def config_from(asked: argparse.Namespace) -> Document:
    """The command's config, checked and merged over the defaults."""
    given: Document = {}
    for name in asked.configfile:
        given = merge(given, read_config_file(name))
    for setting in asked.config:
        key, is_pair, value = setting.partition("=")
        if not is_pair:
            raise UserError(f"--config: '{setting}' is not KEY=VALUE.")
        refuse_oversized_yaml(f"--config {key}", value)
        try:
            given = merge(given, {key: yaml.safe_load(value) if value[:1] in ("{", "[") else value})
        except yaml.YAMLError as error:
            raise UserError(f"--config: the value of {key} is not valid YAML.") from error
    return merge(read_yaml(ROOT / "config" / "config.yaml"), over_presets(given))
