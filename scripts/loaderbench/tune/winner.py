"""Writes the tuner's winner out: as a config that measures it again, and as code."""

from pathlib import Path

import yaml

from loaderbench.errors import UserError
from loaderbench.model import paths
from loaderbench.model.paths import TrialInputs
from loaderbench.model.plain import Document
from loaderbench.model.records import read_record, write_text
from loaderbench.model.settings import NO_CONSUMER, Combination, settings_of
from loaderbench.model.storages import Location, Staged
from loaderbench.model.trials import TrialSpec
from loaderbench.trial.run import load_spec
from loaderbench.tune.export import standalone
from loaderbench.tune.finalists import Contender

CONFIG, CODE = WINNERS_FILES = "winner.yaml", "loader.py"


def write_winner(winner: Contender, definitions: Document, folder: Path) -> str | None:
    """Why its code could not be written out, if it could not."""
    spec, storage, inputs = winner.spec, winner.spec.storage, winner.inputs
    consumer = spec.consumer.name if spec.consumer else NO_CONSUMER
    values = vars(spec) | {"storage": storage.name, "consumer": consumer}
    experiment = {
        facts.key: [values[name]] if facts.many else values[name]
        for name, facts in settings_of(Combination).items()
        if values[name] != facts.default
    }
    config = {key: value for key, value in definitions.items() if value}
    config["experiments"] = {"winner": experiment}
    write_text(folder / CONFIG, yaml.safe_dump(config, sort_keys=False, allow_unicode=True))

    try:
        write_text(folder / CODE, code_of(spec, inputs))
    except UserError as error:
        return str(error)
    return None


def code_of(spec: TrialSpec, inputs: TrialInputs) -> str:
    # Our MinIO ends with its job, so the file reads the local copy in its place.
    storage = spec.storage
    url = read_record(Staged, inputs.staged).url if storage.is_users else ""
    location = Location(
        url or str(paths.data_of(inputs.ingested)), storage.endpoint, storage.region
    )
    return standalone(spec.loader, spec.plugin, location, load_spec(spec, inputs))
