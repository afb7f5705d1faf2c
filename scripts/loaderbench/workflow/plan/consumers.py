"""Turns a consumer's config into its trials' spec."""

from collections.abc import Sequence
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.plain import Document
from loaderbench.workflow.plan.users_paths import function_address

_MODELS_KEYS = {"fasterrcnn": ["image_size"], "clip": ["width", "layers"]}


def resolve_consumer(name: str, settings: Document, bases: Sequence[Path] = ()) -> ConsumerSpec:
    key = f"consumers.{name}"
    given = {k: v for k, v in settings.items() if k != "price_per_hour"}
    if len(kinds := given.keys() & {"model", "step_s", "function"}) != 1:
        raise UserError(f"{key}: give exactly one of 'model', 'step_s' and 'function'.")
    if "model" in given:
        kind, known = "training", ["model", "device", *_MODELS_KEYS.get(given["model"], [])]
    elif "function" in given:
        kind, known = "own_function", ["function", "device"]
        given["function"] = function_address(f"{key}.function", given["function"], bases)
    elif "batch_size" in given:
        kind, known = "emulated", ["step_s", "batch_size"]
    else:
        raise UserError(f"{key}: 'step_s' needs the 'batch_size' that it was measured at.")
    if unused := given.keys() - known:
        raise UserError(f"{key}.{min(unused)}: this key is not for {given.get('model', *kinds)}.")
    return ConsumerSpec(name=name, kind=kind, **given)
