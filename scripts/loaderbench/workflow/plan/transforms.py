"""Turns the config of a user's transform into its spec."""

from collections.abc import Sequence
from pathlib import Path

from loaderbench.errors import UserError, check_names
from loaderbench.model.plain import Document
from loaderbench.workflow.plan.users_paths import function_address
from loaderbench.workloads.medium import Capability, Medium
from loaderbench_runtime.processing import TransformSpec


def resolve_transform(
    name: str, settings: Document, medium: Medium, bases: Sequence[Path]
) -> TransformSpec:
    key = f"transforms.{name}"
    if name in medium.transforms:
        raise UserError(f"{key}: this name is built in. Choose another, with like: {name}.")
    if ("like" in settings) == ("function" in settings):
        raise UserError(f"{key}: give exactly one of 'like' and 'function'.")
    changes = {k: v for k, v in settings.items() if k not in ("like", "function")}
    if "like" in settings:
        check_names(f"{key}.like", [settings["like"]], medium.transforms)
        spec = TransformSpec(settings["like"], changes)
    else:
        if unused := changes.keys() - set(medium.figures_for_functions):
            raise UserError(f"{key}.{min(unused)}: this key needs 'like'.")
        function = function_address(f"{key}.function", settings["function"], bases)
        if not medium.can(Capability.OWN_FUNCTION):
            raise UserError(
                f"{key}: a function cannot transform {medium.name}. "
                f"Use like: {medium.default_transform}."
            )
        spec = TransformSpec(medium.default_transform, changes, function)
    if fault := _fault_in_changes(spec, medium):
        raise UserError(f"{key}: {fault}")
    return spec


def _fault_in_changes(spec: TransformSpec, medium: Medium) -> str | None:
    steps = medium.transforms[spec.like]
    known = list(vars(steps[0])) if steps else []
    if unknown := sorted(spec.changes.keys() - known):
        return f"'{spec.like}' has no {unknown[0]}. It takes {', '.join(known) or 'no keys'}."
    return medium.transform_fault(medium.processing.steps(spec))
