"""Turns a dataset's config into its job's spec, with a fingerprint that changes with its source."""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO

from loaderbench.errors import UserError, check_names
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.locations import JOB_ENTRY, cache_folder, this_python
from loaderbench.model.plain import Document, from_plain
from loaderbench.model.protocol import order
from loaderbench.model.source_options import READING_KEYS
from loaderbench.workflow.plan.catalogue import Catalogue
from loaderbench.workflow.plan.storages import bucket_of
from loaderbench.workflow.plan.users_paths import existing_path
from loaderbench.workloads.detection import detect_medium
from loaderbench.workloads.medium import Capability, all_media, medium_named
from loaderbench.workloads.source_files import (
    TEMPLATE_FILES,
    archive_stem,
    documents_among,
    example_columns,
    is_columnar,
    is_file_of,
    is_known_litter,
    suffix_of,
    walk,
)
from loaderbench_runtime.decoding import BYTE_TOKENS

SAMPLES_IN_PLACE = 5000
_IMAGENET_LABELS = (
    "ILSVRC2012_devkit_t12",
    "ILSVRC2012_devkit_t12.tar.gz",
    "LOC_val_solution.csv",
    "imagenet_2012_validation_synset_labels.txt",
)


def resolve_dataset(
    name: str,
    settings: Document,
    config: Document,
    key: str,
    bases: Sequence[Path],
    catalogue: Catalogue,
    transforms: Collection[str] = (),
) -> DatasetSpec:
    """Makes a dataset's spec. `config` is the whole config, for its seed and its storages.

    `transforms` are the built-in ones that experiments name for it.
    """
    spec = {"name": name, "seed": config["seed"], **settings}
    spec["labels_are_chosen"] = "labels" in settings
    if "value_range" in spec and not _is_range(spec["value_range"]):
        raise UserError(f"datasets.{name}.value_range: give two numbers, the smaller first.")
    if spec.get("tokenizer", BYTE_TOKENS) != BYTE_TOKENS:
        path = existing_path(f"datasets.{name}.tokenizer", spec["tokenizer"], bases)
        spec["tokenizer"] = str(path / "tokenizer.json" if path.is_dir() else path)
    found = _resolved(spec, config, key, bases, catalogue)
    if "medium" not in settings and not found.generator:
        found.medium = _read_as(found, transforms)
    foreign = {key for each in all_media() for key in each.dataset_keys}
    for each in sorted(foreign - medium_named(found.medium).dataset_keys):
        if settings.get(each):
            raise UserError(f"datasets.{name}.{each}: this key is not for {found.medium}.")
    if found.tokenizer and found.tokenizer != BYTE_TOKENS:
        beside = (Path(found.tokenizer).with_name(each) for each in TEMPLATE_FILES)
        files = [found.tokenizer, *(str(each) for each in beside if each.exists())]
        found.fingerprint = f"{found.fingerprint}{_fingerprint(files)}"
    return found


def _read_as(spec: DatasetSpec, transforms: Collection[str]) -> str:
    """Of the media that read the same sources, the one whose transform or column is named."""
    plain = medium_named(spec.medium).reads or spec.medium
    kin = (each for each in all_media() if plain in (each.name, each.reads))
    if named := [each.name for each in kin if each.transforms.keys() & set(transforms)]:
        return spec.medium if spec.medium in named else named[0]
    is_one_column = spec.text_column and not example_columns([spec.text_column])
    return plain if is_one_column else spec.medium


def _is_range(values: Sequence[float]) -> bool:
    return len(values) == 2 and values[0] < values[1]


def _resolved(
    spec: Document, config: Document, key: str, bases: Sequence[Path], catalogue: Catalogue
) -> DatasetSpec:
    name = spec["name"]
    try:
        "a".encode(spec.get("encoding", "utf-8"))
    except (LookupError, ValueError) as error:
        raise UserError(
            f"datasets.{name}.encoding: '{spec['encoding']}' is unknown. It takes Python's names, "
            "such as utf-8, cp1252, gbk or shift_jis."
        ) from error
    if (in_place := spec.pop("in_place", False)) and "source" not in spec:
        raise UserError(f"datasets.{name}.in_place: this key needs a 'source'.")
    if "source" in spec:  # it replaces whatever else a built-in dataset would come from
        spec = {k: v for k, v in spec.items() if k not in ("generator", "download", "mirror")}
        if in_place or spec["source"].startswith("s3://"):
            return _surveyed(spec, in_place, key, config["storages"], bases)
        return from_plain(DatasetSpec, spec | _local_source(spec, key, bases))
    if "download" in spec:
        spec.pop("generator", None)
        return from_plain(DatasetSpec, spec | {"downloads": str(cache_folder() / "datasets")})
    if "generator" not in spec:
        raise UserError(f"datasets.{name}: give a 'source', a 'download' or a 'generator'.")
    if "samples" not in spec:
        raise UserError(f"datasets.{name}: a generator needs 'samples'.")
    if unused := spec.keys() & {*READING_KEYS, "classes"}:
        raise UserError(
            f"datasets.{name}.{min(unused)}: this key needs a 'source' or a 'download'."
        )
    check_names(f"datasets.{name}.generator", [spec["generator"]], catalogue.generators)
    return DatasetSpec(**spec, medium=catalogue.generators[spec["generator"]].medium)


def _surveyed(
    given: Document, in_place: bool, key: str, storages: Document, bases: Sequence[Path]
) -> DatasetSpec:
    """A job's code looks at it, since planning itself reads neither buckets nor samples."""
    spec = from_plain(DatasetSpec, given)
    if given["source"].startswith("s3://"):
        spec.bucket = bucket_of(given["source"], storages, bases)
    else:
        spec.source = str(existing_path(key, given["source"], bases))
    if spec.labels:
        spec.labels = str(_labels(spec.name, spec.labels, Path(spec.source or ""), bases))
    if in_place:
        spec.samples, spec.keep_bytes = spec.samples or SAMPLES_IN_PLACE, True
        if spec.classes:
            raise UserError(
                f"datasets.{spec.name}.classes: in place, only a part of the source is looked at. "
                "Filter with the experiment's `classes`."
            )
    asked = order("loaderbench.sources.survey.print_survey", spec=spec, in_place=in_place)
    done = subprocess.run([*this_python(), JOB_ENTRY, asked], capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"{key}: {done.stderr.strip().removeprefix('loaderbench: ')}")
    if not (found := json.loads(done.stdout))["fingerprint"]:
        raise UserError(f"{key}: '{spec.source}' does not exist: the bucket has no such object.")
    labels = _fingerprint(_outside(Path(spec.labels))) if spec.labels else ""
    found["medium"] = given.get("medium", found["medium"])
    return replace(spec, **found | {"fingerprint": found["fingerprint"] + labels})


def holds_samples(name: str, medium: str) -> bool:
    """Whether a file is a sample of the medium, or may have some inside."""
    if medium_named(medium).can(Capability.DOCUMENTS):
        return bool(documents_among([name]) or archive_stem(name))
    packed = archive_stem(name) or is_columnar(name) or "_batch" in Path(name).name
    return is_file_of(name, medium) or bool(packed)


def open_bytes(path: str) -> IO[bytes]:
    return open(path if os.path.isfile(path) else os.devnull, "rb")  # a pipe would block for ever


def files_of(source: Path) -> Iterator[str]:
    return (f"{source}/{name}" for name in walk(source)) if source.is_dir() else iter([str(source)])


def _local_source(spec: Document, key: str, bases: Sequence[Path]) -> Document:
    source = existing_path(key, spec["source"], bases)
    files = [each for each in files_of(source) if not is_known_litter(each)]
    if not any(each.endswith(".txt") for each in files):  # a config of ours, and not YOLO's
        files = [each for each in files if suffix_of(each) not in ("yaml", "yml")]
    medium = spec.get("medium") or detect_medium(files, open_bytes)
    first = next((each for each in files if holds_samples(each, medium)), None)
    if first is None:
        kinds = spec.get("medium", "images, video, audio, text")
        raise UserError(
            f"{key}: '{spec['source']}' holds no {kinds}, tar, zip, parquet or CIFAR files, "
            "so it would give zero samples."
        )
    resolved = {"source": str(source), "medium": medium}
    labels = _labels_beside(source, first, spec.get("layout"))
    if "labels" in spec:
        labels = _labels(spec["name"], spec["labels"], source, bases)
    if labels:
        resolved["labels"] = str(labels)
        files += _outside(labels)
    return {**resolved, "fingerprint": _fingerprint(files)}


def _labels(name: str, given: str, source: Path, bases: Sequence[Path]) -> Path:
    """The path of the labels. It stays relative if it can only lie in an archive or a bucket."""
    is_plain_folder = source.is_dir() and not any(map(archive_stem, os.listdir(source)))
    try:
        return existing_path(f"datasets.{name}.labels", given, [*bases, source])
    except UserError:
        if is_plain_folder or given.startswith(("/", "~")):
            raise
        return Path(given)


def _outside(labels: Path) -> list[str]:
    return list(files_of(labels)) if labels.is_absolute() else []


def _labels_beside(source: Path, first_file: str, layout: str | None) -> Path | None:
    """Finds the labels that ImageNet's validation set and COCO keep outside the folder of
    images.
    """
    candidates = []
    is_validation = re.match(r"ILSVRC2012_(val_|img_val)", Path(first_file).name)
    if (
        is_validation
        and layout in (None, "imagenet")
        and Path(first_file).parent in (source, source.parent)
    ):
        candidates = [above / name for above in source.parents[:4] for name in _IMAGENET_LABELS]
    part = archive_stem(source.name) or source.name
    if re.fullmatch(r"(train|val)20\d\d", part) and (layout or "coco").startswith("coco"):
        kind = "captions" if layout == "coco-captions" else "instances"
        candidates = [
            source.parent / "annotations" / f"{kind}_{part}.json",
            source.parent / f"annotations_trainval{part[-4:]}.zip",
        ]
    return next(filter(os.path.exists, candidates), None)


def _fingerprint(files: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for path in files:
        try:
            status = os.stat(path)
            state = f"{status.st_size}/{status.st_mtime_ns}"
        except OSError:  # a broken link, which the dataset stage will list
            state = "broken"
        digest.update(os.fsencode(f"{path}\0{state}\0"))
    return digest.hexdigest()[:16]
