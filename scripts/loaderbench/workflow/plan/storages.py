"""Turns a storage's config into its spec."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.datasets import DatasetSpec
from loaderbench.model.plain import Document, from_plain
from loaderbench.model.storages import Storage
from loaderbench.workflow.plan.users_paths import existing_path
from loaderbench_runtime.location import split_s3_url

PLAIN = ("local", "minio")
_KINDS = {"path": "path", "s3": "s3", "emulate": "emulated"}
_S3_KEYS = ("endpoint", "region", "profile", "ca_bundle")


def resolve_storage(name: str, settings: Document, bases: Sequence[Path]) -> Storage:
    key = f"storages.{name}"
    spec = {"name": name, **{k: v for k, v in settings.items() if k != "prices"}}
    kinds = [kind for given, kind in _KINDS.items() if given in spec]
    if name in PLAIN and len(spec) > 1:
        raise UserError(f"{key}: this name is built in, and takes only `prices`. Choose another.")
    if name not in PLAIN and len(kinds) != 1:
        raise UserError(f"{key}: give exactly one of 'path', 's3' and 'emulate'.")
    spec["kind"] = name if name in PLAIN else kinds[0]
    for unused in _S3_KEYS:
        if unused in spec and "s3" not in spec:
            raise UserError(f"{key}.{unused}: this key needs 's3'.")
    for needed in ("rtt_ms", "bandwidth_mb_s"):
        if "emulate" in spec and needed not in spec["emulate"]:
            raise UserError(f"{key}.emulate: the key '{needed}' is missing.")
    for path in spec.keys() & {"path", "ca_bundle"}:
        spec[path] = str(existing_path(f"{key}.{path}", spec[path], bases))
    return from_plain(Storage, spec)


def bucket_of(url: str, storages: Document, bases: Sequence[Path]) -> Storage:
    """The access to a URL: that of a storage in the same bucket, or else AWS's usual settings."""
    bucket = split_s3_url(url)[0]
    alike = [
        name for name, each in storages.items() if split_s3_url(each.get("s3", ""))[0] == bucket
    ]
    if not bucket:
        raise UserError(f"'{url}' names no bucket. Write s3://bucket/prefix.")
    known = resolve_storage(alike[0], storages[alike[0]], bases) if alike else Storage("", "s3")
    return replace(known, s3=url, read_only=True)


def in_place_storage(dataset: DatasetSpec) -> Storage:
    name = f"{dataset.name}-in-place"
    if dataset.bucket:
        return replace(dataset.bucket, name=name, s3=dataset.folder)
    return Storage(name, "path", path=dataset.folder, read_only=True)
