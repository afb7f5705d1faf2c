"""A bucket as a source: sampled, measured in place, and converted into another prefix."""

import io
import json
import os
import subprocess

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from buckets import BUCKET
from images import class_files, write_files
from layouts import shard_of
from runs import Study

FILES = class_files(33, mixed_sizes=True)
JPEGS = list(FILES.values())
KINDS = {"images": "pytorch", "shards": "webdataset", "parquet": "huggingface"}


def table_of(jpegs):
    pq.write_table(
        pa.table({"jpg": jpegs, "caption": ["a photo"] * len(jpegs)}), output := io.BytesIO(), 4
    )
    return output.getvalue()


SOURCES = {
    **{f"images/{name}": content for name, content in FILES.items()},
    **{f"shards/a #{n}.tar": shard_of(JPEGS[n::2]) for n in (0, 1)},
    **{f"parquet/{n}.parquet": table_of(JPEGS[n::2]) for n in (0, 1)},
}


@pytest.fixture(scope="module")
def study(tmp_path_factory, bucket):
    base, client = tmp_path_factory.mktemp("sources"), bucket.client()
    for name, content in SOURCES.items():
        client.put_object(Bucket=BUCKET, Key=f"theirs/{name}", Body=content)
    write_files(base / "disk", SOURCES)
    places = {"disk": base / "disk", "bucket": f"s3://{BUCKET}/theirs"}
    datasets = {
        f"{kind}-{place}": {"source": f"{root}/{kind}", "in_place": True, "samples": 32}
        for kind in KINDS
        for place, root in places.items()
    }
    experiments = {
        kind: {"datasets": [f"{kind}-{place}" for place in places], "loaders": [loader, "ffcv"]}
        for kind, loader in KINDS.items()
    }
    config = {
        "datasets": datasets | {"sampled": {"source": f"{places['bucket']}/images", "samples": 9}},
        "storages": {"lab": bucket.storage()},
        "defaults": {
            "repetitions": 1,
            "transform": "eval",
            "batch_size": 4,
            "recipes": "tuned",
            "references": False,
        },
        "experiments": experiments | {"sampled": {"datasets": "sampled", "loaders": "pytorch"}},
    }
    config["experiments"]["shards"]["references"] = True
    made = Study(base / "work", config)
    made.variables = {name.upper(): value for name, value in bucket.keys.items()}
    made.run()
    return made


@pytest.mark.parametrize("place", ["disk", "bucket"])
@pytest.mark.parametrize("kind", KINDS)
def test_it_is_measured_and_proved_where_it_lies(study, kind, place):
    row = study.row(dataset=f"{kind}-{place}", loader=KINDS[kind])
    assert (row["status"], row["reason"], row["samples"]) == ("ok", "", "32")
    assert (row["checked"], row["cold_start"] == "") == (
        "ids, pixels, fingerprints, audit",
        place == "bucket",
    )
    assert (
        f"cannot read {kind.replace('images', 'single files')} in place"
        in study.row(dataset=f"{kind}-{place}", loader="ffcv")["reason"]
    )


def test_nothing_is_copied_or_written_and_an_unknown_cache_is_named(study, bucket):
    assert bucket.objects("theirs") == sorted(f"theirs/{name}" for name in SOURCES)
    assert sorted(os.listdir(study.results / "formats")) == ["+images-markers", "sampled"]
    assert "the cache state is unknown" in study.report()
    assert study.row(dataset="shards-bucket", loader="webdataset")["storage_alone_per_s"]


def test_a_bucket_is_sampled_into_the_formats_and_again_when_it_changes(study, bucket):
    assert (study.row(dataset="sampled")["status"], study.pending()) == ("ok", set())
    changed = {"Bucket": BUCKET, "Key": "theirs/images/cat/000.jpg"}
    bucket.client().put_object(**changed, Body=JPEGS[1])
    assert "datasets/sampled/manifest.json" in study.pending()
    bucket.client().put_object(**changed, Body=JPEGS[0])


def test_a_prefix_that_is_not_there_is_refused(study):
    config = study.config | {"data": f"s3://{BUCKET}/absent"}
    assert "the bucket has no such object" in study.run(config=config, succeeds=False)


def test_it_converts_from_a_bucket_to_a_bucket_and_an_export_reads_that(
    study, bucket, env_programs
):
    storage, dest = bucket.storage(), f"s3://{BUCKET}/converted/train"
    arguments = ["convert", f"s3://{BUCKET}/theirs/images", dest, "--format", "tar"]
    assert "is complete and verified: 33 samples, 3 classes" in study.run(*arguments)
    assert not list(study.folder.glob(".converting*"))
    arguments[2] = f"s3://{BUCKET}/theirs/shards"
    assert "is not empty" in study.run(*arguments, succeeds=False)
    record = study.row("trials", dataset="shards-bucket", loader="webdataset")["record"]
    subprocess.run([*study.command, "export", record], cwd=study.folder, check=True)
    variables = study.variables | {
        "AWS_CA_BUNDLE": storage["ca_bundle"],
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    run = [env_programs("webdataset") / "python", "-I", study.folder / "loader.py"]
    bare = subprocess.run(run, env=variables, capture_output=True, text=True)
    assert "measured on only 32 of your samples" in bare.stderr
    assert subprocess.check_output([*run, dest], env=variables, text=True) == "33 samples\n"
    description = bucket.client().get_object(Bucket=BUCKET, Key="converted/train/conversion.json")
    assert json.load(description["Body"])["complete"]
