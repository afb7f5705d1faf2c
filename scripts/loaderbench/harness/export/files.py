"""The files of an exported loader: a short one to import, the code that it needs, and its pins."""

import json
import re
import textwrap
from dataclasses import fields, replace
from pathlib import Path
from string import Template
from typing import Any

from loaderbench import PACKAGE
from loaderbench.harness.export.convert_command import convert_options, has_byte_tokens
from loaderbench.harness.export.modules import Modules
from loaderbench.harness.export.requirements import declarations, requirements_of
from loaderbench.harness.trial.run import load_spec
from loaderbench.model import in_place, paths
from loaderbench.model.code import adapter_digest, reads_steps
from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.paths import TrialInputs
from loaderbench.model.records import read_record
from loaderbench.model.storages import Staged
from loaderbench.model.store import INDEX
from loaderbench.model.trials import TrialRecord, TrialSpec
from loaderbench.workloads.medium import medium_named
from loaderbench_runtime.location import Location
from loaderbench_runtime.spec import LoadSpec

CODE = "loader.py"


def names_beside(file: str) -> tuple[str, str]:
    """The names of an export's folder of modules and of its requirements file."""
    stem = re.sub(r"\W|^(?=\d)", "_", Path(file).stem)
    return f"{stem}_modules", f"{stem}_requirements.txt"


def files_of(record: TrialRecord, inputs: TrialInputs, file: str) -> dict[str, str]:
    """The texts of an export's files, by their paths from the folder of `file`."""
    spec, (package, requirements) = record.spec, names_beside(file)
    loader, written = declarations(spec.loader, spec.plugin)
    manifest = read_record(Manifest, inputs.manifest)
    load, location = load_spec(spec, inputs, ranks=1), _location(spec, inputs)
    modules = Modules(_adapter(spec), spec.plugin, load.medium)
    theirs = sorted(record.imports.files.keys() - set(map(str, modules.paths)))
    refuses = _refusals(spec, loader)
    limits = [f"It refuses {use}. {why}." for use, why in refuses.items()]
    limits.append(loader.export_limits)
    if changed := change_since(record, load.medium):
        limits.insert(0, changed)
    if loader.telemetry:
        limits.append(f"{loader.telemetry}. So build() refuses without allow_telemetry=True.")
    if has_byte_tokens(manifest):
        limits.append(
            "It was measured with a token for each byte. For your model's tokens, give the dataset "
            "its `tokenizer`, and measure and export again."
        )
    if location.index:
        limits.append(
            "It was measured in place. Without a url, it needs an index that lies among the "
            "benchmark's results."
        )
    if theirs:
        limits.append(f"It also imports these files of yours where they are: {', '.join(theirs)}.")
    options = convert_options(manifest, loader.format)
    is_whole = manifest.samples == manifest.available and not manifest.skipped
    measured = {
        "telemetry": loader.telemetry,
        "format": loader.format,
        "convert_command": f"loaderbench convert SOURCE DEST {options}",
        "keeps": loader.keeps,
        "resumes_with_other": loader.resumes_with_other,
        "reuses_buffers": bool(loader.reuses_buffers),
        "refuses": refuses,
        "location": location,
        "selected": record.samples,
        "short_side": manifest.spec.short_side,
        "is_subset": manifest.synthetic or not is_whole,
        "is_synthetic": manifest.synthetic,
        "tokenization": manifest.tokenization,
        "in_place": [
            each
            for each in loader.in_place
            if "in_place" in medium_named(load.medium).dataset_keys
            and not loader.declines({"in_place": each, "medium": load.medium})
        ],
        "suffixes": sorted(medium_named(load.medium).suffixes),
    }
    if load.groups_by_length:
        measured["index"] = str(inputs.manifest.with_name(INDEX).resolve())
    lines = [f"{key}={value!r}," for key, value in measured.items()]
    lines += ["spec=LoadSpec(", *_changed_fields(replace(load, lengths=())), "),"]
    origin = "with code that was not measured" if changed else "as loaderbench measured it"
    code = Template(Path(__file__).with_name("loader.template").read_text()).substitute(
        {key: repr(getattr(load, key)) for key in ("batch_size", "workers", "seed")},
        title=f"{spec.loader}, {spec.recipe}, {origin}.",
        loader=spec.loader,
        options=_escaped(options),
        batches=textwrap.fill(medium_named(load.medium).batch_description, 100),
        package=package,
        requirements=requirements,
        limits="".join(f"\n{_as_docstring(text)}\n" for text in limits if text),
        measured=textwrap.indent("\n".join(lines), "    "),
        endpoint=repr(location.endpoint),
        region=repr(location.region),
    )
    pins = requirements_of(record, loader, written, load.medium, modules.libraries())
    texts = modules.texts() | {"classes.json": json.dumps(manifest.classes, indent=0)}
    return {file: code, requirements: pins} | {f"{package}/{k}": v for k, v in texts.items()}


def change_since(record: TrialRecord, medium: str) -> str:
    """Says so if today's code, which an export copies, is not that of the trial."""
    spec = record.spec
    consumer = spec.consumer.kind if spec.consumer else None
    today = adapter_digest("harness.trial.run", _adapter(spec), spec.plugin, medium, consumer)
    if today == spec.code and not record.imports.have_changed():
        return ""
    return (
        "The code has changed since this trial, so its rate and its proof of delivery may not "
        "hold. Run the study again, and export anew."
    )


def _adapter(spec: TrialSpec) -> Path:
    return Path(spec.plugin or PACKAGE, "loaders", f"{spec.loader}.py")


def _refusals(spec: TrialSpec, loader: LoaderDeclaration) -> dict[str, str]:
    by_name = "Its adapter uses neither Pipeline nor spec.steps, so train=False is refused too"
    reasons = {
        "ranks": "" if loader.sharding else "Its adapter does not share out the samples",
        "groups": ""
        if "any_group" in loader.keeps
        else "Its library shares the samples out among all ranks",
        "buckets": loader.declines({"protocol": "s3", "batching": spec.batching}),
        "other transforms": "" if reads_steps(_adapter(spec), spec.plugin) else by_name,
    }
    return {use: why for use, why in reasons.items() if why}


def _location(spec: TrialSpec, inputs: TrialInputs) -> Location:
    storage = spec.storage
    if not inputs.ingested:
        index = str(inputs.manifest.with_name(in_place.INDEX).resolve())
        return Location(storage.path or storage.s3, storage.endpoint, storage.region, index)
    # Our MinIO ends with its job, so the file reads the local copy in its place.
    url = read_record(Staged, inputs.staged).url if storage.is_users else ""
    return Location(url or str(paths.data_of(inputs.ingested)), storage.endpoint, storage.region)


def _changed_fields(load: LoadSpec) -> list[str]:
    values: list[Any] = [
        (each.name, getattr(load, each.name), each.default) for each in fields(load)
    ]
    return [f"    {name}={value!r}," for name, value, default in values if value != default]


def _as_docstring(text: str) -> str:
    return textwrap.fill(_escaped(text), 100, break_long_words=False)


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
