"""The aggregation stage: from the records that the plan names to the tables of a run."""

from dataclasses import replace
from pathlib import Path

from loaderbench.analysis.advice import advice
from loaderbench.analysis.costs import add_idle_time
from loaderbench.analysis.csv_files import write_csv_files
from loaderbench.analysis.loader_rows import add_combination
from loaderbench.analysis.papers import judged_claims
from loaderbench.analysis.ranking_text import answer_text, ranking_text
from loaderbench.analysis.resume_rows import add_resume
from loaderbench.analysis.summary import add_places
from loaderbench.analysis.write_rows import add_write
from loaderbench.model.datasets import Manifest
from loaderbench.model.paths import OUTLINE
from loaderbench.model.plain import fields_of
from loaderbench.model.records import read_record, write_record
from loaderbench.model.storages import StorageSpeed
from loaderbench.model.tables import Definitions, FurtherRounds, Outline, Tables, Tuning
from loaderbench.model.tuning import TuningRecord
from loaderbench.system.files import write_text

LOG_LINES = 15


def aggregate(output: Path) -> None:
    outline = read_record(Outline, OUTLINE)
    manifests = [read_record(Manifest, path) for path in outline.datasets]
    tables = Tables(**fields_of(Definitions, outline), datasets=manifests)
    for name, speed in outline.speeds.items():
        tables.storages[name].speed = read_record(StorageSpeed, speed)
    further = [row for path in outline.rounds for row in read_record(FurtherRounds, path).rows]
    latest = {(row.experiment, row.folder): row for row in (*outline.combinations, *further)}
    outline.combinations = list(latest.values())
    for path, shared in outline.tunings.items():
        tuning = read_record(TuningRecord, path)
        folder = str(Path(path).parent)
        tables.tunings.append(
            Tuning(**vars(tuning), dataset=shared.stored, storage=shared.storage, folder=folder)
        )
        outline.combinations += [
            replace(shared, **vars(each), resumes=[]) for each in tuning.finalists
        ]
    for combination in outline.combinations:
        add_combination(tables, combination)
    for resumed in outline.resumes:
        add_resume(tables, resumed)
    for write in outline.writes:
        add_write(tables, write)

    add_places(tables.summary)
    add_places(tables.studied_writes)
    add_idle_time(tables)
    tables.claims = judged_claims(tables)
    failed = [probe for tuning in tables.tunings for probe in tuning.probes if probe.has_failed]
    logs = [row.log for row in (*tables.summary, *tables.ingestion, *tables.resume)] + [
        each.log for each in failed
    ]
    tables.logs = {log: _log_end(Path(log)) for log in logs if log}
    write_csv_files(tables, output.parent)
    advised = advice(tables)
    write_text(output.with_name("ranking.txt"), ranking_text(tables, advised))
    write_text(output.with_name("answer.txt"), answer_text(tables, advised))
    write_record(output, tables)


def _log_end(log: Path) -> str:
    lines = log.read_text("utf-8", "replace").splitlines() if log.exists() else []
    return "\n".join(line[:300] for line in lines[-LOG_LINES:])
