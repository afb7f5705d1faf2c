"""Where a measurement comes from: its machine, its versions and its code."""

from dataclasses import replace
from typing import TypeVar

from loaderbench.model.columns import Result
from loaderbench.model.declarations import Declaration
from loaderbench.model.tables import Tables
from loaderbench.model.trials import TrialRecord
from loaderbench.model.writes import WriteRecord

Row = TypeVar("Row", bound=Result)


def repetition_of(
    row: Row, record: TrialRecord | WriteRecord, declared: Declaration, tables: Tables
) -> Row:
    """Makes a record's row, and notes its host in the tables and its versions on the
    declaration.
    """
    tables.hosts[record.host.hardware_id] = record.host
    shown = (*tables.base, declared.package)
    declared.versions = {k: v for k, v in record.versions.items() if k in shown}
    declared.code, declared.isolation = record.spec.code, record.isolation
    return replace(
        row,
        status=record.status,
        reason=record.reason,
        samples=record.samples,
        started=record.started,
        log=record.log,
        hardware=record.host.hardware_id,
        isolation=record.isolation,
    )
