"""Turns a consumer's config into its trials' spec."""

from loaderbench.errors import UserError
from loaderbench.model.consumers import ConsumerSpec
from loaderbench.model.plain import Document

_MODELS_KEYS = {"fasterrcnn": ["image_size"], "clip": ["width", "layers"]}


def resolve_consumer(name: str, settings: Document) -> ConsumerSpec:
    key = f"consumers.{name}"
    given = {k: v for k, v in settings.items() if k != "price_per_hour"}
    if ("model" in given) == ("step_s" in given):
        raise UserError(f"{key}: give exactly one of 'model' and 'step_s'.")
    if "model" in given:
        kind, known = "training", ["model", "device", *_MODELS_KEYS.get(given["model"], [])]
    elif "batch_size" in given:
        kind, known = "emulated", ["step_s", "batch_size"]
    else:
        raise UserError(f"{key}: 'step_s' needs the 'batch_size' that it was measured at.")
    for unused in sorted(given.keys() - known):
        raise UserError(f"{key}.{unused}: this key is not for {given.get('model', 'step_s')}.")
    return ConsumerSpec(name=name, kind=kind, **given)
