"""`loaderbench convert`: a whole dataset in a format, for training.

It never overwrites a file that it did not write. After a kill the same command carries on, and
after the end it verifies the files again. A conversion to a bucket carries on only from the folder
where it began, whose `.converting` holds its notes.

Beside the format's files, `samples.jsonl` has each id's source file, target and size.
`checksums.bin` has a CRC-32 of each sample's target and SHA-256. `conversion.json` has the version,
the classes, what was skipped or accepted, the tokenizer, the value range and the files' digests.

Class folders are numbered as by ImageFolder, and a table's labels by name, or by value if all are
numbers. A held-out split takes the classes and the value range of a training split in the same
source or beside it.

Formats of shards need two shards of up to 128 MiB in TMPDIR for each job, and a copy of the samples
if the source is a compressed tar, parquet or a corpus. Other formats need twice the dataset. On a
cluster, the nodes must share the source, the destination and loaderbench's cache.
"""

import argparse
import json
import subprocess
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from loaderbench import ROOT
from loaderbench.commands.options import (
    add_config_options,
    add_source_options,
    config_from,
    source_from,
)
from loaderbench.commands.study import snakemake_command, with_our_profile
from loaderbench.errors import NO_SPACE, UserError, check_names, disk_full
from loaderbench.harness.conversion_worker import run_worker
from loaderbench.harness.process.janitor import guarded_by_janitor
from loaderbench.model import paths
from loaderbench.model.conversions import Conversion
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.declarations import FormatDeclaration
from loaderbench.model.environment import Environment, this_environment
from loaderbench.model.locations import SCRIPTS, this_python
from loaderbench.model.plain import Document
from loaderbench.model.records import read_record
from loaderbench.model.settings import ORIGINAL, SHORT_SIDE
from loaderbench.sources.conversion.converter import Converter, say
from loaderbench.sources.conversion.destinations import Destination, Folder, Prefix
from loaderbench.sources.conversion.doubts import with_options
from loaderbench.sources.conversion.scheduler import Scheduler
from loaderbench.storage.s3 import explained
from loaderbench.system.scratch import scratch_folder
from loaderbench.workflow.plan.catalogue import Catalogue
from loaderbench.workflow.plan.presets import config_schema
from loaderbench.workflow.plan.schema import validated
from loaderbench.workflow.plan.storages import bucket_of
from loaderbench.workflow.plan.users_paths import existing_path
from loaderbench.workflow.plan.users_python import describe_python, lacking
from loaderbench.workloads.jpeg_formats import why_not_stored
from loaderbench.workloads.medium import Capability, medium_named
from loaderbench_runtime.training.converted import DESCRIPTION, NAMES

RULES = ROOT / "rules" / "convert.smk"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_source_options(parser)
    add("dest", help="a new or empty folder, or s3://bucket/prefix")
    add("--format", required=True, help="such as files, tar or beton")
    add("--classes-from", metavar="DEST", help="an earlier conversion, whose class indices to keep")
    add(
        "--keep-bytes",
        action=argparse.BooleanOptionalAction,
        help="store the source's own bytes, which is the default, or re-encode unusual files",
    )
    add("--accept-loss", action="store_true", help="go on although something is left unused")
    add("--short-side", metavar="PIXELS", default=ORIGINAL, help="shrink larger images to this")
    add(
        "--length",
        metavar="TOKENS",
        type=int,
        help="of packed sequences, or the most of an example",
    )
    add("--profile", metavar="slurm", help="run its jobs there; further options go to Snakemake")
    add_config_options(parser, "such as python=PATH or seed=1")


def run(asked: argparse.Namespace) -> int:
    try:
        return _convert(asked)
    except UserError as error:
        raise UserError(with_options(str(error))) from error


def _convert(asked: argparse.Namespace) -> int:
    if not asked.source.strip() or not asked.dest.strip():
        raise UserError("the source or the destination is empty. Is a variable unset?")
    config, bases = config_from(asked), [Path.cwd()]
    config["plugins"] = [str(existing_path("plugins", each, bases)) for each in config["plugins"]]
    catalogue = Catalogue(config["plugins"])
    check_names("--format", [asked.format], catalogue.formats)
    entry, spec = catalogue.formats[asked.format], _dataset(asked, config, catalogue)
    if reason := why_not_stored(entry.name, entry.facts.jpeg_only, spec.medium):
        raise UserError(f"--format: {reason}.")
    for_snakemake = ["--profile", asked.profile, *asked.unknown] if asked.profile else []
    if for_snakemake and not entry.facts.by_shards:
        raise UserError(
            f"--profile: '{entry.name}' is not made of shards, so one process writes it."
        )
    for_snakemake = with_our_profile(for_snakemake)
    named = {} if Path(asked.source).exists() else config["datasets"].get(asked.source, {})
    try:
        with _explaining(asked.classes_from or "", config):
            model = _conversion_at(asked.classes_from, config) if asked.classes_from else None
        with _explaining(asked.dest, config):
            destination = _destination(asked.dest, config)
            if f"{destination.url}/".startswith(f"{(spec.source or '?').rstrip('/')}/"):
                raise UserError(f"{asked.dest} is inside the source. Name a place outside it.")
            env, stall_s = partial(_environment, entry.facts, config, catalogue), config["stall_s"]
            done = Converter(
                spec,
                entry.name,
                entry.plugin,
                entry.facts,
                destination,
                model,
                asked.accept_loss,
                spec.max_skipped if asked.max_skipped or "max_skipped" in named else 0,
                lambda: partial(run_worker, env(), stall_s),
                Scheduler(
                    lambda e: snakemake_command(RULES, e + for_snakemake), bool(for_snakemake)
                ),
                guarded_by_janitor,
            ).run()
    except OSError as error:
        if error.errno in NO_SPACE:
            raise disk_full(error.filename or asked.dest) from error
        raise UserError(f"{error.filename or asked.dest}: {error.strerror}.") from error
    counts = [f"{done.samples:,} samples", f"{len(done.classes):,} classes"]
    counts += [f"{sum(done.conversions.values()):,} re-encoded", f"{len(done.skipped):,} skipped"]
    say(f"{destination.url} is complete and verified: {', '.join(counts)}.")
    say(f"{DESCRIPTION} lists the classes and any skipped files, and {NAMES} names each id's file.")
    return 0


def _dataset(asked: argparse.Namespace, config: Document, catalogue: Catalogue) -> DatasetSpec:
    kept = {} if asked.keep_bytes is None else {"keep_bytes": asked.keep_bytes}
    spec = source_from(asked, config, catalogue, samples=None, in_place=None, **kept)
    wanted = {"type": "object", "properties": {"--short-side": SHORT_SIDE}}
    (side,) = validated({"--short-side": asked.short_side}, wanted).values()
    if side != ORIGINAL and asked.keep_bytes:
        raise UserError("--short-side re-encodes images, so it cannot go with --keep-bytes.")
    if side != ORIGINAL and not medium_named(spec.medium).can(Capability.SHRINKING):
        raise UserError(f"--short-side: {spec.medium} cannot be shrunk.")
    if asked.length is not None:
        if not medium_named(spec.medium).can(Capability.DOCUMENTS):
            raise UserError(f"--length is for text, and this source has {spec.medium}.")
        keys = config_schema()["properties"]["transforms"]["additionalProperties"]["properties"]
        validated({"--length": asked.length}, wanted | {"properties": {"--length": keys["length"]}})
        spec.length = asked.length
    return spec if side == ORIGINAL else replace(spec, short_side=side, keep_bytes=False)


def _explaining(url: str, config: Document) -> Any:
    if not url.startswith("s3://"):
        return nullcontext()
    return explained(
        replace(bucket_of(url, config["storages"], [Path.cwd()]), read_only=False, name="")
    )


def _destination(url: str, config: Document) -> Destination:
    if url.startswith("s3://"):
        return Prefix(bucket_of(url, config["storages"], [Path.cwd()]))
    return Folder(url)


def _conversion_at(url: str, config: Document) -> Conversion:
    if not (found := _destination(url, config).description()):
        raise UserError(f"--classes-from: {url} was not written by `convert`.")
    if not found.complete:
        raise UserError(f"--classes-from: the conversion to {url} has not ended. Run it again.")
    return found


def _environment(facts: FormatDeclaration, config: Document, catalogue: Catalogue) -> Environment:
    """The one that the benchmark wrote this format in."""
    if facts.env == "harness":
        return this_environment()
    if "python" in config:
        users = describe_python(config["python"], [Path.cwd()])
        if reason := lacking(users, facts.requires):
            raise UserError(reason)
        return replace(users, variables=users.variables | catalogue.variables_of(facts.env))
    say(f"Making sure of the env '{facts.env}', which takes a few minutes the first time.")
    with scratch_folder() as folder:
        smallest = {"plugins": config["plugins"], "run": ["first-look"], "scale": 0.001}
        smallest |= {key: config[key] for key in config.keys() & {"cuda"}}
        Path(folder, "config.json").write_text(json.dumps(smallest))
        record = paths.environment(facts.env)
        command = [*this_python(), SCRIPTS / "launch.py", record, "--configfile", "config.json"]
        built = subprocess.run(command, cwd=folder, capture_output=True, text=True)  # type: ignore[arg-type]
        if built.returncode:
            raise UserError(f"the env '{facts.env}' could not be built:\n{built.stderr[-2000:]}")
        return read_record(Environment, Path(folder, record))
