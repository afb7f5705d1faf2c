"""Tries the user's storages before any job runs."""

import tempfile
import uuid
from pathlib import Path

from loaderbench.errors import UserError
from loaderbench.model.storages import Storage, split_s3_url
from loaderbench.storage.connect import connect
from loaderbench.storage.s3 import IMPATIENT


def check_storages(storages: list[Storage]) -> None:
    for storage in storages:
        if storage.s3:
            _check_bucket(storage)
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


def _check_path(storage: Storage) -> None:
    try:
        tempfile.TemporaryFile(dir=storage.path).close()
    except OSError as error:
        raise UserError(
            f"storages.{storage.name}: cannot write in {storage.path}: {error.strerror}."
        ) from error
