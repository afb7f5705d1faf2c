import json
import re
import subprocess

import pytest

from runs import DEFAULT_LOADERS

PUBLIC_COLUMNS = """experiment dataset loader recipe storage transform consumer batch_size workers
    ranks status reason samples samples_per_s samples_per_s_low samples_per_s_high
    first_epoch_samples_per_s first_batch_s requests_per_epoch bytes_per_epoch
    accelerator_utilisation"""


@pytest.mark.parametrize("storage", ["local", "minio"])
@pytest.mark.parametrize("loader", DEFAULT_LOADERS)
def test_every_loader_is_measured_wherever_it_can_read(tiny, loader, storage):
    row = tiny.row(loader=loader, storage=storage)
    if (loader, storage) == ("ffcv", "minio"):
        assert (row["status"], row["samples_per_s"], row["rank"]) == ("unsupported", "", "")
        assert "S3" in row["reason"]
        return
    assert (row["status"], row["reason"], row["samples"]) == ("ok", "", "43")
    assert row["checked"] == "ids, pixels, fingerprints, audit"
    record = tiny.record(loader=loader, storage=storage)
    first, second = record["epochs"]
    assert float(row["samples_per_s"]) == pytest.approx(43 / second["elapsed_s"], rel=1e-4)
    assert first["elapsed_s"] >= record["setup_s"] + sum(first["ranks"][0]["batch_waits_s"]) - 1e-4
    assert first["order_digest"] != second["order_digest"]
    assert first["counters"]["cpu_s"] > 0
    assert first["peak_rss_bytes"] > 50e6
    assert record["checks"]["pixels"]["compared"] == 6
    limit = min(float(row[name] or "inf") for name in ("storage_alone_per_s", "decode_alone_per_s"))
    assert float(row["share_of_limit"]) == pytest.approx(
        float(row["samples_per_s"]) / limit, rel=1e-4
    )
    assert row["bottleneck"] in tiny.report()
    assert float(row["cores_to_feed"]) > 0
    assert record["versions"]["torch"].startswith("2.10.")


def test_the_first_epoch_is_cold_and_the_second_is_not(tiny):
    record = tiny.record(loader="pytorch", storage="local")
    if record["conditions"]["filesystem"] == "tmpfs":
        pytest.skip("files on a tmpfs cannot be evicted")
    size = int(tiny.row("ingestion", format="files")["bytes"])
    assert record["conditions"]["page_cache"]["cold"]
    first, second = (epoch["counters"]["disk_read_bytes"] for epoch in record["epochs"])
    assert first >= size > second


def test_the_public_columns_are_there(tiny):
    assert set(PUBLIC_COLUMNS.split()) <= set(tiny.table("summary")[0])
    assert len(tiny.table("trials")) == 11


def test_each_format_is_ingested_once(tiny):
    rows = tiny.table("ingestion")
    assert [(row["status"], row["samples"]) for row in rows] == [("ok", "43")] * 6
    assert all(float(row["samples_per_s"]) > 0 < int(row["bytes"]) for row in rows)


def test_the_run_ends_with_the_answer_in_a_screenful(tiny):
    said = tiny.first_output
    assert len(said.splitlines()) < 44
    assert "11 trials among" in said
    assert re.search(r"\[#+\.*\] \d+ of 11 trials done; about \d+ min left", said)
    assert all(
        re.search(rf"^  \d=? +{loader} +\d", said, re.MULTILINE) for loader in DEFAULT_LOADERS
    )
    (chosen,) = re.findall(r"^Use (.*), for ", said, re.MULTILINE)
    assert f"Use <strong>{chosen}</strong>" in tiny.report()
    assert said.endswith(f"Report: {tiny.results / 'report.html'}\n")
    assert "rule trial:" in min((tiny.folder / ".snakemake/log").iterdir()).read_text()


def test_the_report_has_every_point_and_loads_nothing(tiny):
    page = tiny.report()
    charts = re.findall(r'<script type="application/json">(.*?)</script>', page)
    layers = [layer for chart in map(json.loads, charts) for layer in chart.get("layer", [])]
    points = [layer for layer in layers if layer["mark"]["type"] == "circle"]
    assert len(points) >= 2
    assert "has no S3 reader" in page
    assert "torch&nbsp;2.10" in page
    assert re.findall(r'status timeout">(\w+)&nbsp;', page) == ["pillow"]  # Deep Lake 3's
    assert not re.search(r"<(script|link|img)[^>]+(src|href)=.https?:", page)


def test_the_command_in_the_report_works_as_printed(tiny):
    command = re.findall(r'class="command">([^<]* export [^<]*)<', tiny.report())[0]
    assert command.startswith("results/loaderbench export results/")
    subprocess.run(command, shell=True, cwd=tiny.folder, check=True)
    assert "def build(" in (tiny.folder / "loader.py").read_text()


def test_no_process_or_scratch_folder_outlives_the_run(tiny):
    assert tiny.processes() == []
    assert list(tiny.scratch.glob("lb-*")) == []
