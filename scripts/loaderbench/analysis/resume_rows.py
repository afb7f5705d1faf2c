"""From the records of the resume study to the rows of resume.csv."""

from collections.abc import Sequence
from dataclasses import replace

from loaderbench.analysis.origins import repetition_of
from loaderbench.model.columns import ResumeRow
from loaderbench.model.plain import fields_of
from loaderbench.model.records import Status, read_record
from loaderbench.model.resuming import EARLY, LATE, Restart, ResumeRecord
from loaderbench.model.settings import Combination
from loaderbench.model.tables import PlannedCombination, Tables

SHORTEST_SPAN_S = 1.0  # of a replay, between the early stop and the late one


def add_resume(tables: Tables, planned: PlannedCombination) -> None:
    unmeasured = ResumeRow(
        **fields_of(Combination, planned),
        status=Status.UNSUPPORTED,
        reason=planned.declined or "",
        synthetic=tables.manifest(planned.stored).synthetic,
        emulated=bool(tables.storages[planned.storage].emulate),
    )
    rows = []
    for path in planned.resumes:
        record = read_record(ResumeRecord, path)
        row = repetition_of(unmeasured, record, tables.loaders[planned.loader], tables)
        row.repetition, row.record = record.spec.repetition, str(path)
        row.growth = growth(record.restarts)
        rows += [replace(row, **vars(each)) for each in record.restarts] or [row]
    for row in rows:
        if row.status in (Status.OK, Status.UNSUPPORTED):
            row.log = None
    tables.resume += rows or [unmeasured]


def growth(restarts: Sequence[Restart]) -> float | None:
    """How the time to resume grows within an epoch: 0 is not at all, and 1 is as a replay does."""
    by_stop = {each.stop: each for each in restarts}
    early, late = by_stop.get(EARLY.name), by_stop.get(LATE.name)
    if not (early and late and early.resume_s and late.resume_s):
        return None
    span_s = late.replay_s - early.replay_s
    # A slow start varies by so much that it would pass for growth.
    return (
        (late.resume_s - early.resume_s) / span_s
        if span_s > max(SHORTEST_SPAN_S, early.resume_s)
        else None
    )
