"""Finds a medium's workload by its folder's name, so that the core names no medium."""

import importlib
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

DEFAULT_MEDIUM = "images"
RAW_SHAPE = (1024, 1024, 3)  # of a sample in the ingestion study's raw mode
PYAV = "av==18.1.1"


@dataclass(frozen=True)
class Facts:
    """Of a medium. The defaults are those of images."""

    transform: str = ""  # in place of the config's default
    heft: int = 1  # default batches and subsets are so many times smaller
    # By their envs' names, with what they require of the user's Python. The first is the default.
    decoders: dict[str, list[str]] = field(default_factory=dict)
    decoders_without_rotation: tuple[str, ...] = ()  # these need rotated files re-encoded
    tool: str = ""  # the package that our own jobs read its files with
    unit: str = ""  # in which the field gives its rates
    content: str = "pixels"  # its word in the column `checked`
    markers: int = 160  # in an audit
    is_packed: bool = False  # its samples are cut from documents, to the `length` of its step


def workload_part(medium: str, part: str) -> Any:
    """A module that workloads/contract.py describes. Name the part literally: digests go by it."""
    return importlib.import_module(f"loaderbench.workloads.{medium}.{part}")


def facts_of(medium: str) -> Facts:
    return getattr(workload_part(medium, "transforms"), "FACTS", Facts())


def has_part(medium: str, part: str) -> bool:
    return find_spec(f"loaderbench.workloads.{medium}.{part}") is not None
