"""The dataset that an exported loader reads, once it is known to mean what the measured one did.

A dataset with another tokenizer, end token or value range than the measured one is refused. A
loader that reads in place also takes your own class folders, or tar shards with `cls` or `txt`
members that lie directly in the folder or in numbered ones. Such data, and conversions before
version 2, have no checksums, so only repeated samples raise an error there.
"""

import json
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from loaderbench_runtime.batches import has_class
from loaderbench_runtime.location import Location
from loaderbench_runtime.spec import LoadSpec
from loaderbench_runtime.training.checksums import CHECKSUMS, Checksums
from loaderbench_runtime.training.converted import (
    NAMES,
    NotConvertedError,
    check_meaning,
    description_at,
    locate,
    read_file,
)
from loaderbench_runtime.training.measured import Measured
from loaderbench_runtime.training.unconverted import described_in_place


@dataclass
class TrainingData:
    location: Location
    spec: LoadSpec
    classes: list[str]
    count: int  # of the samples that pass the class filter
    index_file: Any = None  # for data in place; it is removed with this object


def source_for(
    url: Any, endpoint: str | None, region: str | None, measured: Measured, spec: LoadSpec
) -> TrainingData:
    if url is None and measured.is_subset:
        what = "synthetic samples" if measured.is_synthetic else "of your samples"
        raise ValueError(
            f"build() needs a dataset, since this was measured on only {measured.selected:,} "
            f"{what}. Make one with `{measured.convert_command}`, and call build(DEST)."
        )
    if url is not None and not str(url).strip():
        raise ValueError("build() was given an empty url. Is a variable unset?")
    if url is None or (str(url) == measured.location.url and not measured.location.index):
        return _measured_source(measured, spec)
    return _source_at(locate(str(url), endpoint, region), measured, spec)


def _measured_source(measured: Measured, spec: LoadSpec) -> TrainingData:
    if measured.is_subset:
        warnings.warn(
            f"This is the benchmark's subset of {measured.selected:,} samples.", stacklevel=5
        )
    if spec.groups_by_length:
        index = json.loads(Path(measured.index).read_bytes())
        extents = zip(*index["extents"].values(), strict=True)
        spec = replace(spec, lengths=spec.lengths_of(extents, index["target"]))
    return TrainingData(measured.location, spec, list(measured.classes), measured.selected)


def _source_at(location: Location, measured: Measured, spec: LoadSpec) -> TrainingData:
    try:
        found = description_at(location, measured.format)
        _refuse_another_meaning(found, location.url, measured, spec)
    except NotConvertedError as error:
        found = described_in_place(location, measured, spec, str(error))
        location = replace(location, index=found["index"].name)
    if found["short_side"] != (side := measured.short_side):
        warnings.warn(
            f"This loader was measured with short_side {side or 'original'}, and "
            f"{location.url} has {found['short_side'] or 'original'}, so its rate will differ.",
            stacklevel=5,
        )
    wanted = [measured.classes[each] for each in spec.classes or []]
    if absent := set(wanted) - set(found["classes"]):
        raise ValueError(f"This loader selects classes that {location.url} lacks: {absent}")
    indices, count = [found["classes"].index(name) for name in wanted] or None, found["samples"]
    facts: Any = {key: found[key] for key in ("samples", "task", "mixed_sizes", "decoding")}
    facts["sample_bytes"] = found.get("bytes", 0) // count or spec.sample_bytes
    if found.get("version", 0) >= 2:
        stored = read_file(location, CHECKSUMS)
        facts["checksums"] = Checksums(stored, found["task"], location, found["digests"])
    lines = []
    if not location.index and (indices or spec.groups_by_length):
        lines = read_file(location, NAMES).splitlines()
    if indices:
        targets = found["targets"] if location.index else (json.loads(e)["target"] for e in lines)
        count = sum(has_class(each, found["task"], indices) for each in targets)
    spec = replace(spec, classes=indices, **facts)
    if spec.groups_by_length:
        spec = replace(spec, lengths=_lengths(lines, location, spec))
    return TrainingData(location, spec, found["classes"], count, found.get("index"))


def _refuse_another_meaning(
    found: dict[str, Any], url: str, measured: Measured, spec: LoadSpec
) -> None:
    if found["medium"] != spec.medium:
        raise ValueError(f"{url} has {found['medium']}, not {spec.medium}.")
    if found["length"] and found["length"] != (length := spec.steps[0].length):
        raise ValueError(
            f"{url} has sequences of up to {found['length']}. Convert with --length {length}."
        )
    if not measured.is_synthetic:
        check_meaning(found, url, measured.tokenization, spec.decoding)


def _lengths(lines: list[bytes], location: Location, spec: LoadSpec) -> list[int]:
    rows = list(map(json.loads, lines))
    if not rows or "extent" not in rows[0]:
        raise ValueError(
            f"This loader batches by length, and {location.url} gives no lengths. "
            "Convert the source with the command at the top of loader.py."
        )
    return spec.lengths_of((row["extent"] for row in rows), (row["target"] for row in rows))
