"""Tries the user's storages before any job runs."""

import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.harness.storage.connect import connect
from loaderbench.model.storages import Storage
from loaderbench.storage.s3 import IMPATIENT, explained, users_s3
from loaderbench_runtime.location import split_s3_url


def check_storages(storages: list[Storage]) -> None:
    for storage in storages:
        if storage.s3:
            try:
                _check_bucket(storage)
            except UserError as error:
                raise UserError(f"{error}{_hint(storage)}") from error
        else:
            _check_path(storage)


def _check_bucket(storage: Storage) -> None:
    with connect(storage, Path()) as connection:
        client = connection.s3.client(**IMPATIENT)
        bucket, key = split_s3_url(f"{connection.root}/check-{uuid.uuid4().hex}")
        client.list_objects_v2(Bucket=bucket, Prefix=key)
        client.put_object(Bucket=bucket, Key=key, Body=b"loaderbench")
        try:
            client.get_object(Bucket=bucket, Key=key)["Body"].read()
        finally:
            client.delete_object(Bucket=bucket, Key=key)


def _hint(storage: Storage) -> str:
    with suppress(UserError), explained(storage):
        s3 = users_s3(storage)
        if s3.endpoint and (s3.client().meta.config.s3 or {}).get("addressing_style") == "virtual":
            return (
                " The profile's `addressing_style = virtual` was not used: loaders can name the "
                "bucket only in the path, and a store that refuses that is not supported."
            )
    return ""


def _check_path(storage: Storage) -> None:
    try:
        tempfile.TemporaryFile(dir=storage.path).close()
    except OSError as error:
        raise UserError(
            f"storages.{storage.name}: cannot write in {storage.path}: {error.strerror}."
        ) from error
