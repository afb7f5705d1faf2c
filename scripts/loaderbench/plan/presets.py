"""Ready-made studies, and shrinking them."""

import math

from loaderbench.errors import UserError, suggest
from loaderbench.plan.catalogue import read_yaml
from loaderbench.plan.locations import ROOT
from loaderbench.plan.schema import validated
from loaderbench.records import Record

FEWEST_SAMPLES = 64
_FEWEST = {"raw_samples": 4, "max_batches": 2}


def over_presets(given: Record) -> Record:
    """The config, checked, over the presets that it names. A preset may name others."""
    config: Record = validated(given, read_yaml(ROOT / "config" / "config.schema.yaml"))
    known = {path.stem: path for path in (ROOT / "config" / "presets").glob("*.yaml")}
    below: Record = {}
    for name in config.get("preset", []):
        if name not in known:
            raise UserError(f"preset: '{name}' is unknown. {suggest(name, known)}")
        below = merge(below, over_presets(read_yaml(known[name])))
    return merge(below, config)


def merge(base: Record, over: Record) -> Record:
    """Mappings merge key by key; anything else, lists included, is replaced."""
    return base | {
        key: merge(base[key], value) if isinstance(base.get(key), dict) else value
        for key, value in over.items()
    }


def scaled(settings: Record, scale: float) -> Record:
    """A dataset or an experiment, at a share of its size."""
    shrunk = dict(settings)
    for key, fewest in ({"samples": FEWEST_SAMPLES} | _FEWEST).items():
        if count := settings.get(key):
            shrunk[key] = max(round(count * scale), min(count, fewest))
    for key in settings.keys() & {"workers", "batch_size"}:
        shrunk[key] = settings[key][: math.ceil(len(settings[key]) * scale)]
    return shrunk
