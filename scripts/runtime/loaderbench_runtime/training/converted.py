"""Opens a converted dataset, in a folder or in a bucket."""

import json
import os
import warnings
from pathlib import Path
from typing import Any

from loaderbench_runtime.decoding import Decoding, Tokenization
from loaderbench_runtime.location import Location, split_s3_url

DESCRIPTION = "conversion.json"
NAMES = "samples.jsonl"  # a line for each id, with its name in the source, target and extent
VERSION = 2  # 1 has no checksums, and one without a version no decoding or tokenization either


class NewerVersionError(ValueError):
    """A description whose format a later release defined."""


class NotConvertedError(ValueError):
    """A place without a description."""


def parse_description(text: bytes, url: str) -> dict[str, Any]:
    stored = json.loads(text)
    if stored.get("version", 0) > VERSION:
        raise NewerVersionError(f"{url} was converted by a newer loaderbench. Upgrade to read it.")
    return stored


def locate(url: str, endpoint: str | None, region: str | None) -> Location:
    """What is not given comes from AWS's usual settings."""
    if not url.startswith("s3://"):
        return Location(os.path.abspath(os.path.expanduser(url)))
    import botocore.session

    found = botocore.session.Session().create_client("s3", region, endpoint_url=endpoint).meta
    on_aws = not endpoint and found.endpoint_url.endswith(".amazonaws.com")
    return Location(url.rstrip("/"), None if on_aws else found.endpoint_url, found.region_name)


def s3_client(location: Location) -> Any:
    import botocore.session

    session = botocore.session.Session()
    return session.create_client("s3", location.region, endpoint_url=location.endpoint)


def read_file(location: Location, name: str) -> bytes:
    if not location.on_s3:
        return Path(location.url, name).read_bytes()
    client, (bucket, key) = s3_client(location), split_s3_url(f"{location.url}/{name}")
    try:
        return client.get_object(Bucket=bucket, Key=key)["Body"].read()
    except client.exceptions.NoSuchKey as error:
        raise FileNotFoundError(key) from error


def description_at(location: Location, format_name: str) -> dict[str, Any]:
    url, remedy = location.url, f"loaderbench convert SOURCE DEST --format {format_name}"
    try:
        found = parse_description(read_file(location, DESCRIPTION), url)
    except (FileNotFoundError, NotADirectoryError) as error:
        raise NotConvertedError(f"Make a dataset with: {remedy}") from error
    if found["format"] != format_name:
        raise ValueError(f"{url} is in the format '{found['format']}'. This needs: {remedy}")
    if not found["complete"]:
        raise ValueError(f"The conversion to {url} has not ended. Run it again.")
    return found | {"decoding": Decoding(**found.get("decoding", {}))}


def check_meaning(
    found: dict[str, Any], url: str, tokenization: Tokenization | None, decoding: Decoding
) -> None:
    """Refuses a dataset whose ids or pixels mean something else than the measured ones did."""
    if tokenization and not found.get("tokenization"):
        warnings.warn(
            f"{url} does not say how it was tokenised, since an earlier release converted it. "
            f"This loader was measured with {tokenization}.",
            stacklevel=7,
        )
    elif tokenization and (other := Tokenization(**found["tokenization"])) != tokenization:
        raise ValueError(
            f"{url} was converted with {other}, and this loader was measured with "
            f"{tokenization}. Convert with the command at the top of its file."
        )
    measured, stored = decoding.value_range, found["decoding"].value_range
    if stored and stored != measured:
        remedy = "Measure and export the loader on this data."
        if measured:
            remedy = f"Convert with --value-range={measured[0]:g},{measured[1]:g}."
        raise ValueError(
            f"{url} scales its pixels by the range {stored}, and this loader was measured with "
            f"{measured or '8-bit images'}. {remedy}"
        )


def sizes_under(location: Location) -> dict[str, int]:
    """The files under a place. Of a folder's, only the shards' sizes are looked up."""
    if location.on_s3:
        bucket, prefix = split_s3_url(f"{location.url}/")
        pages = s3_client(location).get_paginator("list_objects_v2")
        objects = (
            e
            for page in pages.paginate(Bucket=bucket, Prefix=prefix)
            for e in page.get("Contents", [])
        )
        found = {e["Key"].removeprefix(prefix): e["Size"] for e in objects if e["Key"][-1] != "/"}
    else:
        walk = os.walk(location.url, onerror=_raise_unless_absent, followlinks=True)
        paths = (f"{folder}/{name}" for folder, _folders, names in walk for name in names)
        found = {
            path[len(location.url) + 1 :]: os.path.getsize(path) if path.endswith(".tar") else 0
            for path in paths
        }
    return found


def _raise_unless_absent(error: OSError) -> None:
    if not isinstance(error, FileNotFoundError | NotADirectoryError):
        raise error
