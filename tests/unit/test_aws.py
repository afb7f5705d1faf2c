"""Against a server that answers as AWS documents. Nothing here reaches AWS itself."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from botocore.credentials import Credentials

from loaderbench.errors import UserError
from loaderbench.harness.storage.access import Access
from loaderbench.harness.storage.check import check_storages
from loaderbench.harness.storage.inventory import Inventory, take_inventory
from loaderbench.harness.storage.speed import measure_speed
from loaderbench.model.records import Ending, Status, read_record
from loaderbench.model.storages import Storage, StorageSpeed
from loaderbench.storage.s3 import S3, region_of, s3_for_loaders
from loaderbench.system.signed_urls import SignedReader
from loaderbench_runtime.location import Location

LISTING = "<ListBucketResult><Contents><Key>p/a</Key><Size>1</Size></Contents></ListBucketResult>"


def error(status, code, message="Words of the service"):
    return status, f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"


class Answering(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answers = self.server.answers
        status, body = answers.pop(0) if answers[1:] else answers[0]
        self.send_response_only(status)
        self.send_header("x-amz-bucket-region", "eu-south-2")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body.encode())

    do_GET = do_HEAD = do_PUT = do_DELETE = answer  # noqa: N815


@pytest.fixture(autouse=True)
def profile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "unused")
    return lambda text: (tmp_path / "config").write_text(f"[default]\n{text}\n")


@pytest.fixture
def aws():
    with ThreadingHTTPServer(("127.0.0.1", 0), Answering) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.storage = Storage("lab", "s3", s3="s3://lab/p", endpoint=server.url)
        yield server
        server.shutdown()


def on_aws(bucket="lab"):
    """With a region, so that nothing is asked of AWS."""
    return s3_for_loaders(Storage("lab", "s3", s3=f"s3://{bucket}", region="eu-south-2"))


def test_a_denied_head_still_gives_the_region(aws):
    aws.answers = [(403, "")]
    assert region_of(S3(aws.url, "us-east-1", "a", "b"), "lab") == "eu-south-2"


@pytest.mark.parametrize(
    ("bucket", "host"),
    [("lab", "lab.s3.eu-south-2.amazonaws.com"), ("my.lab", "s3.eu-south-2.amazonaws.com")],
)
def test_urls_are_signed_for_the_region_s_own_host(bucket, host):
    assert urlsplit(on_aws(bucket).signed([f"s3://{bucket}/a"])[0]).netloc == host


def test_a_profile_s_endpoint_and_the_ca_of_requests_reach_the_trials(profile, monkeypatch):
    profile(
        f"endpoint_url = {(private := 'https://bucket.vpce-1.s3.eu-south-2.vpce.amazonaws.com')}"
    )
    monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "/our/ca.pem")
    assert (on_aws().endpoint, on_aws().keys().variables["AWS_CA_BUNDLE"]) == (
        private,
        "/our/ca.pem",
    )


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("use_fips_endpoint = true", "FIPS"),
        ("s3 =\n  use_accelerate_endpoint = true", "accelerate"),
    ],
)
def test_what_loaders_cannot_follow_is_refused_by_name(profile, setting, words):
    profile(setting)
    with pytest.raises(UserError, match=words):
        on_aws()


def test_a_refusal_keeps_the_service_s_words_and_names_what_was_not_used(aws, profile):
    profile("s3 =\n  addressing_style = virtual")
    aws.answers = [error(403, "AccessDenied")]
    wanted = "ListObjectsV2 .* requester-pays .*Words of the service.* `addressing_style = virtual`"
    with pytest.raises(UserError, match=wanted):
        check_storages([aws.storage])


def test_a_signed_read_outlasts_passing_errors_and_no_others(aws):
    aws.answers = [error(500, "InternalError"), error(503, "SlowDown"), (200, "content")]
    with SignedReader(None) as reader:
        assert reader.read(f"{aws.url}/lab/a") == b"content"
        aws.answers = [error(403, "AccessDenied"), (200, "content")]
        with pytest.raises(OSError, match="403: AccessDenied: Words of the service"):
            reader.read(f"{aws.url}/lab/a")


def test_a_storage_whose_speed_cannot_be_measured_leaves_a_record(aws, tmp_path):
    aws.answers = [error(400, "EntityTooLarge"), (200, LISTING)]
    measure_speed(aws.storage, tmp_path / "lab.json")
    speed = read_record(StorageSpeed, tmp_path / "lab.json")
    assert (speed.status, "EntityTooLarge" in speed.reason) == ("failed", True)


def test_a_listing_needs_no_key_count(aws, tmp_path):
    aws.answers = [(200, LISTING)]
    (folder := tmp_path / "data").mkdir()
    (folder / "a").write_text("x")
    take_inventory(folder, record := tmp_path / "stage.json")
    assert Inventory(record, "s3://lab/p", s3_for_loaders(aws.storage).client()).damage() is None


def test_keys_are_renewed_and_their_expiry_is_no_failure_of_the_loader(aws):
    s3 = s3_for_loaders(aws.storage)
    access = Access(Location("s3://lab/p"), s3=s3, users_bucket=aws.storage)
    s3.session._session._credentials = Credentials("new", "secret", "token")
    assert access.renewed().keys.variables["AWS_SESSION_TOKEN"] == "token"
    aws.answers = [error(400, "ExpiredToken")]
    with pytest.raises(UserError, match="the session token has expired"):
        access.rule_out_the_storage(Ending(Status.FAILED))
