import os
import socket

import pytest

from buckets import BUCKET
from loaderbench.errors import UserError
from loaderbench.harness.storage.check import check_storages
from loaderbench.harness.storage.ledger import note_upload, remove_uploads
from loaderbench.model.storages import Storage
from loaderbench.storage.upload import (
    PART_BYTES,
    copy_to_folder,
    unfinished_uploads,
    upload_to_s3,
)

SIZES = {"a/small": 10, "empty": 0, "large": 2 * PART_BYTES + 7}


@pytest.fixture
def source(tmp_path, monkeypatch, bucket):
    monkeypatch.chdir(tmp_path)
    for name, value in bucket.keys.items():
        monkeypatch.setenv(name.upper(), value)
    for name, size in SIZES.items():
        (tmp_path / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "source" / name).write_bytes(os.urandom(size))
    return tmp_path / "source"


def interrupt(bucket, source, url):
    def fail_on_the_last_part(params, **_others):
        if params["PartNumber"] == 3:
            raise ConnectionAbortedError

    client = bucket.client()
    client.meta.events.register("before-parameter-build.s3.UploadPart", fail_on_the_last_part)
    with pytest.raises(ConnectionAbortedError):
        upload_to_s3(client, source, SIZES, url)


def test_an_upload_resumes_inside_a_file_and_then_skips_everything(bucket, source):
    url = f"s3://{BUCKET}/resumed"
    interrupt(bucket, source, url)
    assert upload_to_s3(bucket.client(), source, SIZES, url) == 7
    assert upload_to_s3(bucket.client(), source, SIZES, url) == 0
    for name in SIZES:
        stored = bucket.client().get_object(Bucket=BUCKET, Key=f"resumed/{name}")["Body"]
        assert stored.read() == (source / name).read_bytes()


def test_removal_also_takes_the_parts_of_an_interrupted_upload(bucket, source):
    url = f"s3://{BUCKET}/abandoned"
    note_upload(Storage("lab", "s3", **bucket.storage()), url, SIZES)
    interrupt(bucket, source, url)
    assert unfinished_uploads(bucket.client(), BUCKET, "abandoned/large")
    remove_uploads()
    assert unfinished_uploads(bucket.client(), BUCKET, "abandoned/large") == []
    assert bucket.objects("abandoned/") == []


def test_a_copy_to_a_path_resumes_and_its_removal_spares_other_files(source, tmp_path):
    folder = tmp_path / "mount" / "loaderbench" / "digest"
    note_upload(Storage("nfs", "path", str(tmp_path / "mount")), str(folder), SIZES)
    assert copy_to_folder(source, SIZES, folder) == sum(SIZES.values())
    (folder / "a/small").write_bytes(b"cut")
    assert copy_to_folder(source, SIZES, folder) == 10
    (folder / "theirs").touch()
    remove_uploads()
    assert list(folder.iterdir()) == [folder / "theirs"]


@pytest.mark.usefixtures("source")
def test_other_faults_of_a_storage_are_named(bucket, monkeypatch):
    def check(**settings):
        check_storages([Storage("lab", "s3", **bucket.storage("checked", **settings))])

    check()
    assert bucket.objects("checked/") == []
    with pytest.raises(UserError, match="For a private CA, set `ca_bundle`"):
        check(ca_bundle=None)
    with pytest.raises(UserError, match=r"profile \(nobody\) could not be found"):
        check(profile="nobody")
    with (
        socket.create_server(("127.0.0.1", 0)) as silent,
        pytest.raises(UserError, match="not answer"),
    ):
        check(endpoint=f"http://127.0.0.1:{silent.getsockname()[1]}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "stranger")
    with pytest.raises(UserError, match="the access key is unknown"):
        check()
