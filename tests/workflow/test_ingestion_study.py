import pytest

from loaderbench.workflow.plan.catalogue import Catalogue

# test_contract.py writes the formats that loaders read.
FORMATS = sorted(
    Catalogue().formats.keys() - {e.facts.format for e in Catalogue().loaders.values()} | {"tar"}
)
RAW_BYTES = 1024 * 1024 * 3


def study_part(base):
    experiment = {"study": "ingestion", "datasets": ["laion-like"], "raw_samples": 3}
    return {
        "datasets": {"laion-like": {"samples": 20}},
        "experiments": {
            "writes": experiment | {"formats": FORMATS, "repetitions": 1},
            "repeated": experiment | {"formats": ["npy"], "modes": ["raw"], "repetitions": 2},
        },
    }


@pytest.mark.parametrize(("mode", "samples"), [("encoded", 20), ("raw", 3)])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_written_measured_and_read_back(study, name, mode, samples):
    row = study.row("ingestion", experiment="writes", format=name, mode=mode)
    assert (row["status"], row["reason"], int(row["samples"])) == ("ok", "", samples)
    assert float(row["samples_per_s"]) == pytest.approx(samples / float(row["write_s"]), rel=1e-4)
    assert 0 < float(row["flush_s"]) < float(row["write_s"])
    assert int(row["peak_rss_bytes"]) >= int(row["idle_rss_bytes"]) > 10e6
    assert int(row["files"]) >= 1
    assert row["synthetic"] == "True"


@pytest.mark.parametrize("name", ["npy", "zarr", "n5", "tar"])
def test_raw_arrays_are_stored_uncompressed(study, name):
    row = study.row("ingestion", experiment="writes", format=name, mode="raw")
    assert int(row["source_bytes"]) == 3 * RAW_BYTES
    assert int(row["bytes"]) == pytest.approx(3 * RAW_BYTES, rel=0.01)


def test_repetitions_give_an_interval(study):
    row = study.row("ingestion", experiment="repeated")
    assert float(row["samples_per_s_low"]) < float(row["samples_per_s"])


def test_only_records_remain_and_the_report_has_both_modes(study):
    left = [path for path in (study.results / "ingestion").rglob("*") if path.is_file()]
    assert {path.suffix for path in left} == {".json"}
    assert len(left) == 2 * len(FORMATS) + 1
    assert "laion-like (synthetic), written as encoded files" in study.report()
    assert "as raw arrays of 1024 x 1024 x 3" in study.report()
