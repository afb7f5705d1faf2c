"""Writes the tuner's winner out: as a config that measures it again, and as code."""

import shutil
from pathlib import Path

import yaml

from loaderbench.harness.export.files import CODE, files_of, names_beside
from loaderbench.harness.tune.finalists import Contender
from loaderbench.model.plain import Document
from loaderbench.model.settings import NO_CONSUMER, Combination, settings_of
from loaderbench.system.files import write_text

CONFIG = "winner.yaml"


def remove_winner(folder: Path) -> None:
    modules, requirements = names_beside(CODE)
    shutil.rmtree(folder / modules, ignore_errors=True)
    for name in (CONFIG, CODE, requirements):
        (folder / name).unlink(missing_ok=True)


def write_winner(winner: Contender, definitions: Document, folder: Path) -> None:
    spec, storage, inputs = winner.spec, winner.spec.storage, winner.inputs
    consumer = spec.consumer.name if spec.consumer else NO_CONSUMER
    values = vars(spec) | {
        "storage": "local" if storage.read_only else storage.name,
        "consumer": consumer,
    }
    experiment = {
        facts.key: [values[name]] if facts.many else values[name]
        for name, facts in settings_of(Combination).items()
        if values[name] != facts.default
    }
    config = {key: value for key, value in definitions.items() if value}
    config["experiments"] = {"winner": experiment}
    write_text(folder / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))

    for name, text in files_of(next(iter(winner.records.values())), inputs, CODE).items():
        write_text(folder / name, text)
