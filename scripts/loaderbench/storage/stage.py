"""The staging stage: puts an ingested format on a storage."""

import shutil
from pathlib import Path

import boto3
from boto3.s3.transfer import TransferConfig, create_transfer_manager
from botocore.config import Config

from loaderbench.records import Record, Status, read_record, write_record
from loaderbench.storage.minio import BUCKET, REGION, running_minio
from loaderbench.storage.page_cache import files_under


def stage(spec: Record, ingested: Path, output: Path) -> None:
    ingestion = read_record(ingested)
    data = output.parent / "data"
    shutil.rmtree(data, ignore_errors=True)
    if ingestion["status"] == Status.OK:
        _upload(ingested.parent / "data", data)
    write_record(output, {"spec": spec, "url": f"s3://{BUCKET}/data"})


def _upload(source: Path, data: Path) -> None:
    with running_minio(data) as server:
        client = boto3.client(
            "s3",
            endpoint_url=server.endpoint,
            region_name=REGION,
            aws_access_key_id=server.access_key,
            aws_secret_access_key=server.secret_key,
            config=Config(proxies={}),
        )
        client.create_bucket(Bucket=BUCKET)
        with create_transfer_manager(client, TransferConfig()) as manager:
            uploads = [
                manager.upload(str(path), BUCKET, f"data/{path.relative_to(source)}")
                for path in files_under(source)
            ]
            for upload in uploads:
                upload.result()
