"""Ready-made studies, and shrinking them."""

import math
from functools import cache

from loaderbench import ROOT
from loaderbench.errors import UserError, suggest
from loaderbench.model.plain import Document
from loaderbench.model.settings import Combination, Write, settings_of
from loaderbench.workflow.plan.catalogue import read_yaml
from loaderbench.workflow.plan.schema import validated

FEWEST_SAMPLES = 64
_FEWEST = {"raw_samples": 4, "max_batches": 2}


@cache
def config_schema() -> Document:
    """The config's schema, with the keys of the settings that model/settings.py defines."""
    schema = read_yaml(ROOT / "config" / "config.schema.yaml")
    many, keys = schema["$defs"]["names"], schema["$defs"]["experiment"]["properties"]
    for facts in (*settings_of(Combination).values(), *settings_of(Write).values()):
        keys[facts.key] = keys.get(facts.key, {"title": f"{facts.meaning}."}) | (
            many | {"items": facts.values} if facts.many else facts.values
        )
    # At the top level, an experiment's key is for every experiment.
    schema["properties"] = {k: v for k, v in keys.items() if k != "study"} | schema["properties"]
    return schema


def over_presets(given: Document) -> Document:
    """The config, checked, over the presets that it names. A preset may name others."""
    config: Document = validated(given, config_schema())
    known = {path.stem: path for path in (ROOT / "config" / "presets").glob("*.yaml")}
    below: Document = {}
    for name in config.get("preset", []):
        if name not in known:
            raise UserError(f"preset: '{name}' is unknown. {suggest(name, known)}")
        below = merge(below, over_presets(read_yaml(known[name])))
    return merge(below, config)


def merge(base: Document, over: Document) -> Document:
    """Merges mappings key by key. Anything else, lists included, is replaced."""
    return base | {
        key: merge(base[key], value) if isinstance(base.get(key), dict) else value
        for key, value in over.items()
    }


def scaled(settings: Document, scale: float) -> Document:
    """A dataset or an experiment, at a share of its size."""
    shrunk = dict(settings)
    for key, fewest in ({"samples": FEWEST_SAMPLES} | _FEWEST).items():
        if count := settings.get(key):
            shrunk[key] = max(round(count * scale), min(count, fewest))
    for key in settings.keys() & {"workers", "batch_size"}:
        shrunk[key] = settings[key][: math.ceil(len(settings[key]) * scale)]
    return shrunk
