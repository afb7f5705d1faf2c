"""The files of an exported loader: a short one to import, whole modules of ours, and its pins."""

import json
import re
import textwrap
from dataclasses import fields
from pathlib import Path
from string import Template
from typing import Any

from loaderbench.export.convert_command import convert_options, has_byte_tokens
from loaderbench.export.requirements import declarations, pinned
from loaderbench.model import in_place, paths
from loaderbench.model.code import adapter_digest, module_file, reads_steps, source_files
from loaderbench.model.datasets import Manifest
from loaderbench.model.declarations import LoaderDeclaration
from loaderbench.model.locations import PACKAGE
from loaderbench.model.paths import TrialInputs
from loaderbench.model.records import read_record
from loaderbench.model.storages import Location, Staged
from loaderbench.model.trials import TrialRecord, TrialSpec
from loaderbench.trial.run import load_spec
from loaderbench.workloads.contract import LoadSpec

CODE = "loader.py"
_OUR_PACKAGE = re.compile(r"\bloaderbench(?=\.[a-z]| import )")
_LABELS = "Labels are a tensor of indices into `loader.classes`."
_BATCHES = {
    "images": "Samples are uint8, N x 3 x H x W, unless `transform` makes them otherwise. "
    f"{_LABELS} Boxes are as torchvision's detectors take them, with labels from 1.",
    "video": f"Samples are uint8, N x 3 x T x H x W. {_LABELS}",
    "audio": "Samples are float32, N x L. The targets are a mapping: `targets` has the labels or "
    "the transcripts, and `lengths` the true lengths. Audio with a transcript is whole, and padded "
    f"to the batch's longest. {_LABELS}",
    "text": "Samples are int64, N x L. The targets are their true lengths, since one is padded.",
}


def names_beside(file: str) -> tuple[str, str]:
    """Of the package of modules, and of the requirements."""
    stem = re.sub(r"\W|^(?=\d)", "_", Path(file).stem)
    return f"{stem}_modules", f"{stem}_requirements.txt"


def files_of(record: TrialRecord, inputs: TrialInputs, file: str) -> dict[str, str]:
    """Their texts, by their paths from the folder of `file`."""
    spec, (package, requirements) = record.spec, names_beside(file)
    loader, written = declarations(spec.loader, spec.plugin)
    manifest = read_record(Manifest, inputs.manifest)
    load, location = load_spec(spec, inputs, ranks=1), _location(spec, inputs)
    modules = _modules(spec, load.medium)
    theirs = sorted(record.imports.files.keys() - set(map(str, modules)))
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
            "Without a url, it reads the part of your data that was measured in place, by an "
            "index among the benchmark's results."
        )
    if theirs:
        limits.append(f"It also imports these files of yours where they are: {', '.join(theirs)}.")
    available = (manifest.available or manifest.samples + 1) - len(manifest.skipped)
    measured = {
        "telemetry": loader.telemetry,
        "format": loader.format,
        "keeps": loader.keeps,
        "resumes_with_other": loader.resumes_with_other,
        "reuses_buffers": bool(loader.reuses_buffers),
        "refuses": refuses,
        "location": location,
        "selected": record.samples,
        "short_side": manifest.spec.short_side,
        "is_subset": manifest.synthetic or manifest.samples < available,
        "is_synthetic": manifest.synthetic,
        "tokenization": manifest.tokenization,
    }
    lines = [f"{key}={value!r}," for key, value in measured.items()]
    lines += ["spec=LoadSpec(", *_changed_fields(load), "),", *_classes(manifest.classes)]
    origin = "with code that was not measured" if changed else "as loaderbench measured it"
    code = Template(Path(__file__).with_name("loader.template").read_text()).substitute(
        {key: repr(getattr(load, key)) for key in ("batch_size", "workers", "seed")},
        title=f"{spec.loader}, {spec.recipe}, {origin}.",
        loader=spec.loader,
        options=_escaped(convert_options(manifest, loader.format)),
        batches=textwrap.fill(_BATCHES.get(load.medium, ""), 100),
        package=package,
        requirements=requirements,
        limits="".join(f"\n{_as_docstring(text)}\n" for text in limits if text),
        measured=textwrap.indent("\n".join(lines), "    "),
        endpoint=repr(location.endpoint),
        region=repr(location.region),
    )
    copies = {
        f"{package}/{name}": _OUR_PACKAGE.sub(package, path.read_text(encoding="utf-8"))
        for path, name in modules.items()
    }
    return {file: code, requirements: pinned(record, loader, written, load.medium)} | copies


def change_since(record: TrialRecord, medium: str) -> str:
    """Says so if today's code, which an export copies, is not that of the trial."""
    spec = record.spec
    consumer = spec.consumer.kind if spec.consumer else None
    today = adapter_digest("trial.run", _adapter(spec), spec.plugin, medium, consumer)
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
        "buckets": loader.declines({"protocol": "s3"}),
        "other transforms": "" if reads_steps(_adapter(spec), spec.plugin) else by_name,
    }
    return {use: why for use, why in reasons.items() if why}


def _modules(spec: TrialSpec, medium: str) -> dict[Path, Path]:
    """Each with its place in the package, where a plugin's join ours or replace them."""
    root = Path(spec.plugin or PACKAGE)
    entries = _adapter(spec), module_file("shipped.training_loader")
    found = sorted(source_files(*entries, plugin=spec.plugin, medium=medium))
    ours = {p: p.relative_to(PACKAGE) for p in found if p.is_relative_to(PACKAGE)}
    return ours | {p: p.relative_to(root) for p in found if p not in ours}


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


def _classes(names: list[str]) -> list[str]:
    rows = (", ".join(map(repr, names[start : start + 5])) for start in range(0, len(names), 5))
    return ["classes=[", *(f"    {row}," for row in rows), "],"]


def _as_docstring(text: str) -> str:
    return textwrap.fill(_escaped(text), 100, break_long_words=False)


def _escaped(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)[1:-1]
