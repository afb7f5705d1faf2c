"""A combination's rows: one in trials.csv for each repetition, and one in summary.csv."""

import shlex
from functools import cache
from pathlib import Path

from loaderbench import ROOT
from loaderbench.analysis.bottlenecks import add_bottleneck, add_cores_to_feed
from loaderbench.analysis.origins import repetition_of
from loaderbench.analysis.probe_check import add_probe_figures, probe_against_rest
from loaderbench.analysis.remote import add_costs, way_of
from loaderbench.analysis.summary import on_newest_hardware, pool, rated
from loaderbench.analysis.training import add_training_figures
from loaderbench.analysis.trial_rows import rated_trial
from loaderbench.analysis.verdict.entries import entry_of
from loaderbench.analysis.verdict.projection import full_size
from loaderbench.analysis.verdict.resuming import resumes_exactly
from loaderbench.model.columns import LoaderRow, RatedLoader
from loaderbench.model.declarations import FormatDeclaration
from loaderbench.model.disturbance import counting
from loaderbench.model.in_place import IMAGES
from loaderbench.model.plain import fields_of
from loaderbench.model.records import Status, read_record
from loaderbench.model.references import DecodeAlone, Fidelity, ReadAlone, References
from loaderbench.model.settings import Combination
from loaderbench.model.tables import PlannedCombination, Tables
from loaderbench.model.trials import TrialRecord
from loaderbench.system.command_line import command_name

_reference = cache(read_record)


def add_combination(tables: Tables, planned: PlannedCombination) -> None:
    manifest, consumer = tables.manifest(planned.stored), tables.consumers.get(planned.consumer)
    summary = LoaderRow(
        **fields_of(Combination, planned, repetitions=0),
        status=Status.UNSUPPORTED,
        reason=planned.declined or "",
        samples=None if planned.classes else manifest.samples,
        synthetic=manifest.synthetic,
        way=way_of(planned.access, _format_read(planned, tables)),
        emulated=bool(tables.storages[planned.storage].emulate),
        emulated_consumer=bool(consumer and consumer.is_emulated),
        reencoded_files=manifest.converted if planned.stands_in else None,
    )
    records = {str(path): read_record(TrialRecord, path) for path in planned.trials}
    selected = next((each.samples for each in records.values()), None)
    summary.full_samples = full_size(planned.full_samples, manifest, selected)
    trials = [_trial(summary, path, record, tables) for path, record in records.items()]
    earlier = [
        _trial(summary, path, each, tables)
        for path, record in records.items()
        for each in record.set_aside
    ]
    if counted := counting(trials, lambda row: isinstance(row, RatedLoader) and row.disturbed):
        summary = pool(counted)
    for row in rated([*earlier, *trials], RatedLoader):
        row.gave_way = not any(row is each for each in counted)
    for row in rated([*earlier, *trials, summary], RatedLoader):
        add_costs(row, manifest, tables.storages[planned.storage].prices)
    if isinstance(summary, RatedLoader):
        pooled = rated(on_newest_hardware(counted), RatedLoader)
        _complete_summary(summary, pooled, planned.references, tables)
        kept = [records[each.record or ""] for each in pooled]
        summary.entry = entry_of(
            kept, manifest, tables.loaders[planned.loader], summary.full_samples
        )
        summary.entry.fails_to_resume = not resumes_exactly(planned.resumes)
        summary.weak_shuffle = summary.entry.weak_shuffle
        is_for_classifiers = planned.transform != "detect" and not kept[0].spec.own_transform
        summary.could_use_detect = manifest.task == "boxes" and is_for_classifiers
        summary.over_memory_cap = planned.over_memory_cap
        record = Path(pooled[0].record or "")
        record = record if Path.cwd() == ROOT else record.resolve()
        summary.export_command = f"{command_name()} export {shlex.quote(str(record))}"
    tables.trials += [*earlier, *trials]
    tables.summary.append(summary)


def _format_read(planned: PlannedCombination, tables: Tables) -> FormatDeclaration | None:
    if in_place := tables.manifest(planned.stored).spec.in_place:
        return FormatDeclaration(env="", file_per_sample=in_place == IMAGES)
    return tables.formats.get(tables.loaders[planned.loader].format)


def _trial(unmeasured: LoaderRow, path: str, record: TrialRecord, tables: Tables) -> LoaderRow:
    loader = tables.loaders[unmeasured.loader]
    row = repetition_of(unmeasured, record, loader, tables)
    row.repetition, row.round, row.record = record.spec.repetition, record.round, path
    row.remarks = "; ".join(record.remarks)
    row.faults, row.retries = map(record.storage_totals.get, ("faults", "retries"))
    if record.status != Status.OK:
        return row
    row = rated_trial(row, record, tables.manifest(row.stored), loader)
    add_training_figures(row, record)
    add_probe_figures(row, record, loader.compiles)
    return row


def _complete_summary(
    row: RatedLoader, trials: list[RatedLoader], references: References, tables: Tables
) -> None:
    manifest = tables.manifest(row.stored)
    read = _reference(ReadAlone, references.read) if references.read else None
    add_bottleneck(row, read, [_reference(DecodeAlone, p) for p in references.decode], manifest)
    if references.fidelity:
        found = _reference(Fidelity, references.fidelity)
        row.shrunk_bytes_share, row.shrunk_pixel_error = (
            found.shrunk_bytes_share,
            found.shrunk_pixel_error,
        )
        row.enlarged_share, row.original_enlarged_share = (
            found.enlarged_share,
            found.original_enlarged_share,
        )
    add_cores_to_feed(row, tables.accelerator)
    row.timeline = sorted(trials, key=lambda each: each.samples_per_s)[len(trials) // 2].timeline
    row.probe_check = probe_against_rest(trials)
    row.whole_rates = [t.epochs * t.samples / (t.total_s + (t.copy_s or 0)) for t in trials]
