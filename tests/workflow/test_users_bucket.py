"""One traced run through every S3 loader, against a bucket that loaderbench did not start."""

import json
import re
import socket
import subprocess
from pathlib import Path

import pytest
from botocore.exceptions import ClientError

from buckets import BUCKET
from expected import expected
from images import class_files, write_files
from loaderbench.harness.process.sandbox import sandbox
from loaderbench.harness.storage.ledger import note_upload, remove_entry
from loaderbench.model.environment import Environment
from loaderbench.model.paths import SMALL_SAMPLES
from loaderbench.model.records import read_record
from loaderbench.model.storages import Staged, Storage
from loaderbench.storage.s3 import S3, users_s3
from loaderbench.storage.upload import PART_BYTES, upload_to_s3
from loaderbench.workflow.plan.catalogue import Catalogue
from runs import OUR_PACKAGES, THOROUGH, Study, has_its_suites

S3_LOADERS = [
    n
    for n, each in Catalogue().loaders.items()
    if (has_its_suites(n) or n in ("litdata", "mosaic"))  # whose own settings are tested below
    and not each.facts.declines({"protocol": "s3"})
]
SAMPLES = 1010  # S3 lists 1,000 objects at a time
FEW = 40
TRACED = "execve,connect,sendto,sendmsg,sendmmsg,listen"


def profile(keys):
    return "[lab]\n" + "".join(f"{name} = {value}\n" for name, value in keys.items())


def study_on(folder, storage, keys, samples, **settings):
    experiment = {
        "datasets": ["photos"],
        "storages": ["lab"],
        "transform": "decode",
        "repetitions": 1,
    }
    config = {
        "datasets": {
            "photos": {"source": str(write_files(folder / "photos", class_files(samples)))}
        },
        "storages": {"lab": {"profile": "lab"} | storage},
        "experiments": {"mine": experiment | settings},
    }
    study = Study(folder / "work", config)
    (folder / "credentials").write_text(profile(keys))
    study.variables["AWS_SHARED_CREDENTIALS_FILE"] = str(folder / "credentials")
    return study


@pytest.fixture(scope="module")
def traced(tmp_path_factory, bucket, env_programs):
    folder = tmp_path_factory.mktemp("bucket")
    keys = bucket.temporary_keys("bench")
    study = study_on(folder, bucket.storage(), keys, SAMPLES, loaders=["pytorch"])
    # Only a file for each sample makes that many objects, so a few samples do for the others.
    study.config["datasets"]["few"] = study.config["datasets"]["photos"] | {"samples": FEW}
    others = {
        "datasets": ["few"],
        "loaders": sorted({*S3_LOADERS} - {"pytorch"}),
        "references": False,
        "epochs": 1,
        "workers": 2 if THOROUGH else 0,  # some libraries spawn theirs, which takes seconds
    }
    study.config["experiments"]["others"] = study.config["experiments"]["mine"] | others
    study.secrets = [keys["aws_secret_access_key"], keys["aws_session_token"]]
    study.run("--conda-create-envs-only")  # installing does reach out, and is no trial
    trace = folder / "trace"
    options = ["-f", "--seccomp-bpf", "-qq", "-yy", "-s", "2000", "-e", "signal=none", "-o", trace]
    study.run(prefix=[env_programs("tracing") / "strace", *options, "-e", f"trace={TRACED}"])
    study.trace = trace.read_text(errors="replace")
    return study


@pytest.mark.parametrize("loader", S3_LOADERS)
def test_every_s3_loader_reads_it_over_tls_under_the_least_policy(traced, loader):
    row = traced.row(loader=loader)
    if refusal := expected(loader).refusals.get("private-ca"):
        assert (row["status"], refusal in row["reason"]) == ("unsupported", True)
        return
    assert (row["status"], row["reason"]) == ("ok", "")
    assert int(row["samples"]) == (SAMPLES if loader == "pytorch" else FEW)
    assert (row["requests_per_epoch"], row["cost_per_epoch"], row["cold_start"]) == ("", "", "")


def printed_by(script, *arguments, loader, traced, bucket):
    """The script runs in the loader's env, and is told last where the few samples are."""
    stored = Catalogue().loaders[loader].facts.format
    url = read_record(Staged, traced.results / f"staged/lab/few/{stored}/stage.json").url
    endpoint = bucket.storage()["endpoint"]
    keys = S3(endpoint, "us-east-1", *bucket.keys.values(), ca_bundle=str(bucket.ca)).keys()
    env = read_record(Environment, traced.results / f"envs/{loader}.json")
    with sandbox(env, keys) as box:
        script = Path(__file__).parent / "in_env" / script
        command = [box.env.python, script, *arguments, url, endpoint]
        variables = box.variables | keys.variables | {"PYTHONPATH": OUR_PACKAGES}
        output = subprocess.check_output(command, env=variables, text=True)
    return json.loads(output.splitlines()[-1])


def test_mosaics_workers_share_no_connection(traced, bucket):
    assert printed_by("mosaic_sockets.py", loader="mosaic", traced=traced, bucket=bucket) == 0


@pytest.mark.parametrize(
    ("loader", "settings"),
    [
        ("squirrel", {"request_bytes": [512]}),
        ("litdata", {"chunks_at_once": 3, "whole_chunks": True}),
        ("mosaic", {"block_samples": [FEW // 4]}),
    ],
)
def test_a_tuned_stream_s_settings_reach_its_library(traced, bucket, loader, settings):
    printed = printed_by(
        "stream_settings.py", loader, str(FEW), loader=loader, traced=traced, bucket=bucket
    )
    assert printed == {"ids": list(range(FEW)), "found": settings}


def test_the_storage_alone_is_read_over_tls(traced):
    assert float(traced.row(loader="pytorch")["storage_alone_per_s"]) > 0


def test_the_report_says_what_it_could_not_measure(traced):
    assert "cannot be measured on your own storage" in traced.report()


def test_uploads_lie_under_the_content_digest(traced, bucket):
    digest = traced.record(loader="pytorch")["dataset_digest"][:16]
    assert len(bucket.objects(f"bench/loaderbench/{digest}/files-")) == SAMPLES + SMALL_SAMPLES + 2
    few = traced.record(loader="mosaic")["dataset_digest"][:16]
    assert {key.split("/")[2] for key in bucket.objects("bench/")} == {digest, few}


def test_no_secret_is_in_any_file_or_command_line(traced):
    files = [path for path in traced.folder.rglob("*") if path.is_file()]
    assert {"results", ".snakemake"} <= {path.relative_to(traced.folder).parts[0] for path in files}
    commands = "\n".join(line for line in traced.trace.splitlines() if "execve(" in line)
    assert commands.count("run_worker.py") >= len(S3_LOADERS)
    for secret in traced.secrets:
        assert secret not in commands + traced.output
        assert [path for path in files if secret.encode() in path.read_bytes()] == []


def test_nothing_connects_anywhere_but_the_storage(traced, bucket):
    addressed = re.findall(r'sin6?_port=htons\((\d+)\),.*?"([^"]+)"', traced.trace)
    reached = {(host, int(port)) for port, host in addressed}
    # The only other listeners are the run's own refusing proxies, which forward nothing.
    proxies = re.findall(r"listen\(\d+<TCP:\[(127\.0\.0\.1):(\d+)\]", traced.trace)
    assert reached - {(host, int(port)) for host, port in proxies} == {("127.0.0.1", bucket.port)}


def test_removal_takes_what_was_uploaded_and_nothing_else(traced, bucket):
    inside = bucket.objects("bench/")[0].rpartition("/")[0]
    theirs = sorted([f"{inside}/notes.txt", "bench/loaderbench/theirs", "bench/model.pt"])
    for key in theirs:
        bucket.client().put_object(Bucket=BUCKET, Key=key, Body=b"keep")
    traced.run("remove_uploads")
    assert bucket.objects("bench/") == theirs
    assert traced.pending() == set()


def test_a_large_file_goes_up_and_away_under_the_least_policy(tmp_path, bucket, monkeypatch):
    for name, value in bucket.temporary_keys("parts").items():
        monkeypatch.setenv(name.upper(), value)
    monkeypatch.chdir(write_files(tmp_path, {"large": bytes(PART_BYTES + 1)}))
    storage, sizes = Storage("lab", "s3", **bucket.storage("parts")), {"large": PART_BYTES + 1}
    client = users_s3(storage).client()
    with pytest.raises(ClientError, match="AccessDenied"):
        client.list_multipart_uploads(Bucket=BUCKET)
    entry = note_upload(storage, url := f"{storage.s3}/a", sizes)
    upload_to_s3(client, tmp_path, sizes, url)
    assert bucket.objects("parts/") == ["parts/a/large"]
    remove_entry(entry)
    assert bucket.objects("parts/") == []


def closed_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.mark.parametrize(
    ("storage", "keys", "cause"),
    [
        ({}, {"aws_secret_access_key": "wrong-secret"}, "the secret key is wrong"),
        ({"s3": "s3://fast--usw2-az1--x-s3"}, {}, "S3 Express"),
        ({"s3": "s3://absent"}, {}, "the bucket does not exist"),
        ({"endpoint": f"https://127.0.0.1:{closed_port()}"}, {}, "the endpoint is unreachable"),
    ],
)
def test_a_bad_storage_is_named_before_any_job_runs(tmp_path, bucket, storage, keys, cause):
    study = study_on(
        tmp_path, bucket.storage(**storage), bucket.keys | keys, 3, loaders=["pytorch"]
    )
    output = study.run(succeeds=False)
    assert re.search(rf"loaderbench: storages\.lab \(.*\): {cause}", output)
    assert "Traceback" not in output
    assert not (study.results / "datasets").exists()
