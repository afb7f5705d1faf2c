"""Turns a consumer's config into its trials' spec."""

from loaderbench.errors import UserError
from loaderbench.records import Record

NONE = "none"
_MODEL_DEFAULTS: dict[str, Record] = {
    "fasterrcnn": {"image_size": 800},
    "clip": {"width": 128, "layers": 2},
}


def resolve_consumer(name: str, settings: Record) -> Record:
    """Without its price, which changes no measurement. `kind` names its module in consumers/."""
    key = f"consumers.{name}"
    given = {k: v for k, v in settings.items() if k != "price_per_hour"}
    if ("model" in given) == ("step_s" in given):
        raise UserError(f"{key}: give exactly one of 'model' and 'step_s'.")
    if "model" in given:
        known = {"kind": "training", "device": "auto", **_MODEL_DEFAULTS.get(given["model"], {})}
    elif "batch_size" in given:
        known = {"kind": "emulated", "batch_size": given["batch_size"]}
    else:
        raise UserError(f"{key}: 'step_s' needs the 'batch_size' that it was measured at.")
    for unused in sorted(given.keys() - {"model", "step_s", *known}):
        raise UserError(f"{key}.{unused}: this key is not for {given.get('model', 'step_s')}.")
    return {"name": name, **known, **given}
