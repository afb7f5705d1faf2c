"""Indexes the user's own class folders or tar shards, for a loader that reads them as they lie.

Any other layout is refused, since only `convert` can tell what its files mean.
"""

import json
import re
import tarfile
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from loaderbench_runtime.batches import UNLABELLED
from loaderbench_runtime.decoding import Decoding
from loaderbench_runtime.location import Location, split_s3_url
from loaderbench_runtime.spec import LoadSpec
from loaderbench_runtime.training.converted import DESCRIPTION, s3_client, sizes_under
from loaderbench_runtime.training.measured import Measured

_LITTER = re.compile(
    r"(^|/)(\.|__MACOSX/|@eaDir/|(thumbs\.db|desktop\.ini)$)|^(readme|licen[cs]e)[^/]*$", re.I
)
_SPLIT = re.compile(r"(^|[/_.-])(train(ing)?|val(id(ation)?)?|test(ing)?|dev|eval)(?![a-z])", re.I)
_THREADS = 16


class _DoubtError(Exception):
    pass


def described_in_place(
    location: Location, measured: Measured, spec: LoadSpec, remedy: str
) -> dict[str, Any]:
    """What a conversion's description would say, with a temporary file of the index."""
    try:
        if not measured.in_place:
            raise _DoubtError("this loader reads only its own format")
        if not (sizes := _sizes(location)):
            raise _DoubtError("it holds no file")
        has_shards = any(name.endswith(".tar") for name in sizes)
        if ("shards" if has_shards else "images") not in measured.in_place:
            raise _DoubtError(
                f"this loader cannot read {'shards' if has_shards else 'single files'} as they lie"
            )
        rows, classes = (_of_shards if has_shards else _of_class_folders)(sizes, location, measured)
    except _DoubtError as doubt:
        raise ValueError(f"{location.url} has no {DESCRIPTION}, and {doubt}. {remedy}") from None
    index = tempfile.NamedTemporaryFile("w", suffix=".json")  # noqa: SIM115
    json.dump(rows, index)
    index.flush()
    return {
        "index": index,
        "targets": [row[1] for row in rows],
        "classes": classes,
        "samples": len(rows),
        "bytes": sum(sizes.values()),
        "task": spec.task,
        "short_side": None,
        "mixed_sizes": spec.mixed_sizes,
        "decoding": _decoding_of_unread_files(rows, spec.decoding),
    }


def _decoding_of_unread_files(rows: list[Any], measured: Decoding) -> Decoding:
    kinds = {*measured.unusual, "EXIF rotation"}
    if any(_suffix(row[3] if row[3:] else row[0]) not in ("jpg", "jpeg") for row in rows):
        kinds.add("files that are no JPEG")
    return replace(measured, rotates=True, unusual=sorted(kinds))


def _sizes(location: Location) -> dict[str, int]:
    found = sizes_under(location)
    return {name: found[name] for name in sorted(found) if not _LITTER.search(name)}


def _suffix(name: str) -> str:
    return name.rpartition(".")[2].lower()


def _of_class_folders(
    sizes: dict[str, int], location: Location, measured: Measured
) -> tuple[list[Any], list[str]]:
    if other := next((name for name in sizes if _suffix(name) not in measured.suffixes), None):
        raise _DoubtError(f"{other} is no sample, and may hold the targets")
    if measured.spec.task != "labels":
        raise _DoubtError(f"class folders give no {measured.spec.task}")
    if measured.classes == [UNLABELLED] and not any(map(_SPLIT.match, sizes)):
        return [[name, 0] for name in sizes], [UNLABELLED]
    if other := next((name for name in sizes if name.count("/") != 1), None):
        raise _DoubtError(f"{other} lies in no class folder directly under it")
    own = {name.partition("/")[0] for name in sizes}
    if all(map(_SPLIT.fullmatch, own)):
        raise _DoubtError("its folders are splits, and no classes")
    classes = _classes_of_training(location, own, measured)
    if unknown := own - set(classes):
        raise _DoubtError(f"the training split beside it lacks the class {min(unknown)!r}")
    numbers = {name: number for number, name in enumerate(classes)}
    return [[name, numbers[name.partition("/")[0]]] for name in sizes], classes


def _classes_of_training(location: Location, own: set[str], measured: Measured) -> list[str]:
    """A held-out split may lack a class, and must still number the others as training does."""
    parent, _, name = location.url.rpartition("/")
    if _SPLIT.match(name) and not name.lower().startswith("train"):
        training = _sizes(replace(location, url=f"{parent}/train"))
        if names := {each.partition("/")[0] for each in training if "/" in each}:
            return sorted(names)
    return measured.classes if own < set(measured.classes) else sorted(own)


def _of_shards(
    sizes: dict[str, int], location: Location, measured: Measured
) -> tuple[list[Any], list[str]]:
    names = [name for name in sizes if name.endswith(".tar")]
    if len({found and found[2].lower() for found in map(_SPLIT.search, names)}) > 1:
        raise _DoubtError("its shards are of several splits")
    folders = {re.sub(r"\d+", "#", name.rpartition("/")[0]) for name in names}
    if len(folders) > 1 or (folders != {""} and "#" not in min(folders)):
        raise _DoubtError(f"its shards lie in other folders, as {names[-1]} does. Name their own")
    if measured.spec.task not in ("labels", "captions"):
        raise _DoubtError(f"shards give no {measured.spec.task}")
    read = partial(_rows_of_shard, location, location.on_s3 and s3_client(location), measured)
    with ThreadPoolExecutor(_THREADS if location.on_s3 else 1) as threads:
        rows = [row for shard in threads.map(read, names, map(sizes.get, names)) for row in shard]
    if not rows:
        raise _DoubtError("its shards hold no sample")
    if measured.spec.task == "captions" or measured.classes == [UNLABELLED]:
        return rows, measured.classes
    return rows, list(map(str, range(1 + max(row[1] for row in rows))))


def _rows_of_shard(
    location: Location, client: Any, measured: Measured, name: str, size: int
) -> list[Any]:
    field = "txt" if measured.spec.task == "captions" else "cls"
    samples, targets = dict[str, str](), dict[str, Any]()
    try:
        for key, suffix, content in _members(location, client, name, field):
            if suffix == field:
                targets[key] = content.decode() if field == "txt" else int(content)
            elif _suffix(suffix) in measured.suffixes and samples.setdefault(key, suffix) != suffix:
                raise _DoubtError(f"{key} in {name} has several files that could be the sample")
    except (tarfile.TarError, ValueError) as error:
        raise _DoubtError(f"{name} cannot be read ({error})") from error
    if measured.classes == [UNLABELLED] and field == "cls":
        targets = dict.fromkeys(samples, 0)
    if lacking := samples.keys() ^ targets.keys():
        raise _DoubtError(f"{min(lacking)} in {name} lacks its sample or its .{field}")
    return [[name, targets[key], key, suffix, size] for key, suffix in samples.items()]


def _members(
    location: Location, client: Any, name: str, field: str
) -> Iterator[tuple[str, str, Any]]:
    """Yields each member's key and suffix as WebDataset splits them, and the field's content."""
    path = f"{location.url}/{name}"
    bucket, key = split_s3_url(path)
    stream = client.get_object(Bucket=bucket, Key=key)["Body"] if client else open(path, "rb")  # noqa: SIM115
    with closing(stream), tarfile.open(fileobj=stream, mode="r|" if client else "r:") as shard:
        for member in shard:
            parts = re.fullmatch(r"((?:.*/)?[^./]+)\.([^/]*)", member.name)
            if member.isfile() and parts:
                file = shard.extractfile(member) if parts[2].lower() == field else None
                yield parts[1], parts[2].lower(), file and file.read()
