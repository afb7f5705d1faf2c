"""WebDataset's tar shards, with the indexes and the description that `energon prepare` adds."""

import json
from pathlib import Path
from typing import Any

from megatron.energon import BaseWebdatasetFactory

from loaderbench.formats import tar
from loaderbench.formats.contract import Samples, keep_shard
from loaderbench.formats.tar import read

__all__ = ["as_shard", "read", "write", "write_index"]

_DESCRIPTION = "__module__: megatron.energon\n__class__: CrudeWebdataset\n"


def write(samples: Samples, folder: Path) -> None:
    tar.write(samples, folder)
    names = json.loads((folder / "shards.json").read_text())
    BaseWebdatasetFactory.prepare_dataset(
        folder, names, split_parts_ratio=[("train", 1)], shuffle_seed=None, workers=1
    )
    (folder / ".nv-meta" / "dataset.yaml").write_text(_DESCRIPTION)


def as_shard(folder: Path, number: int) -> Any:
    facts, name = json.loads((folder / ".nv-meta/.info.json").read_text()), f"{number:06}.tar"
    keep_shard(folder, {"000000.tar": name, "000000.tar.idx": f"{name}.idx"})
    return facts | {"shard_counts": {name: facts["shard_counts"]["000000.tar"]}}


def write_index(shards: list[Any], folder: Path) -> None:
    """It lacks the table of keys, which only looking a sample up by its name needs."""
    counts = {name: count for facts in shards for name, count in facts["shard_counts"].items()}
    tar.write_index(list(counts), folder)
    (meta := folder / ".nv-meta").mkdir()
    (meta / ".info.json").write_text(json.dumps(shards[0] | {"shard_counts": counts}))
    (meta / "split.yaml").write_text(
        json.dumps({"exclude": [], "split_parts": {"train": [*counts]}})
    )
    (meta / "dataset.yaml").write_text(_DESCRIPTION)
