import copy

from runs import edited

TABLES_AND_REPORT = {"tables.json", "report.html"}


def pending_after_editing(study, name):
    with edited(study.checkout / "scripts" / "loaderbench" / name):
        return study.pending()


def changed(study, **settings):
    config = copy.deepcopy(study.config)
    config["experiments"]["tiny"] |= settings
    return config


def trials(loader, storages=("local", "minio"), workers=2, repetition=1):
    settings = f"stock-train-b8-w{workers}-e2"
    return {f"trials/photos/{each}/{loader}/{settings}/{repetition}.json" for each in storages}


def audit(loader):
    return f"audits/images/{loader}/stock-train.json"


def test_a_second_run_does_nothing(tiny):
    assert "Nothing to be done" in tiny.run()


def test_editing_a_chart_reruns_only_the_report(tiny):
    assert pending_after_editing(tiny, "analysis/report/charts.py") == {"report.html"}
    assert pending_after_editing(tiny, "analysis/report/templates/overview.html") == {"report.html"}


def test_editing_an_adapter_reruns_only_its_trials(tiny):
    pending = pending_after_editing(tiny, "loaders/squirrel.py")
    assert pending == trials("squirrel") | {audit("squirrel")} | TABLES_AND_REPORT


def test_editing_a_writer_reruns_its_ingestion_and_what_reads_it(tiny):
    assert pending_after_editing(tiny, "formats/tar.py") == {
        "formats/photos/tar/ingest.json",
        "staged/minio/photos/tar/stage.json",
        *(f"references/photos/read/{storage}/tar.json" for storage in ("local", "minio")),
        "formats/+images-markers/tar/ingest.json",
        audit("webdataset"),
        *trials("webdataset"),
        *TABLES_AND_REPORT,
    }


def test_adding_a_repetition_runs_only_the_new_trials(tiny):
    pending = tiny.pending(changed(tiny, repetitions=2)) - TABLES_AND_REPORT
    pending.remove("references/photos/decode/2.json")
    assert len(pending) == 11
    assert all(name.startswith("trials/") and name.endswith("/2.json") for name in pending)


def test_adding_a_worker_count_ingests_nothing_again(tiny):
    pending = tiny.pending(changed(tiny, workers=[1, 2])) - TABLES_AND_REPORT
    assert len(pending) == 11
    assert all(name.startswith("trials/") and "-w1-" in name for name in pending)


def test_adding_a_loader_runs_only_its_trials(tiny, tmp_path):
    (tmp_path / "loaders").mkdir()
    (tmp_path / "loaders/twin.py").write_text("from loaderbench.loaders.pytorch import Loader\n")
    (tmp_path / "loaders/twin.yaml").write_text(
        "{env: pytorch, format: files, recipes: {stock: x}}"
    )
    loaders = [*dict.fromkeys(row["loader"] for row in tiny.table("summary")), "twin"]
    config = changed(tiny, loaders=loaders) | {"plugins": [str(tmp_path)]}
    assert tiny.pending(config) == trials("twin") | {audit("twin")} | TABLES_AND_REPORT


def test_raising_a_time_limit_reruns_nothing(tiny):
    assert tiny.pending(tiny.config | {"timeout_s": 99999}) == set()
