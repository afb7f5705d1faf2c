"""The tuning stage: searches, confirms finalists with full trials, and writes out the winner."""

import time
from pathlib import Path

from loaderbench.analysis.verdict.resuming import resumes_exactly
from loaderbench.harness.process.importers import keeping_importers
from loaderbench.harness.tune.finalists import confirm, winner_of
from loaderbench.harness.tune.search import Search, ranked
from loaderbench.harness.tune.winner import remove_winner, write_winner
from loaderbench.model.plain import fields_of
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Imports, write_record
from loaderbench.model.tuning import Choice, Finalist, TuningRecord, TuningSpec


def tune(spec: TuningSpec, stamp: str, limits: TimeLimits, output: Path) -> None:
    folder = output.parent
    folder.mkdir(parents=True, exist_ok=True)
    remove_winner(folder)
    spec.candidates = [each for each in spec.candidates if resumes_exactly(each.resumes)]
    search = Search(spec, limits, folder)
    with keeping_importers():
        search.run()
        started = time.monotonic()
        finalists = confirm(spec, limits, ranked(search.probes), folder / search.name)
    winner = winner_of(finalists)
    if winner:
        write_winner(winner, spec.definitions, folder)
    trials = [record for each in finalists for record in each.records.values()]
    imported = {k: v for each in trials for k, v in each.imports.files.items()}
    record = TuningRecord(
        probes=search.probes,
        search_s=search.spent_s,
        confirmation_s=time.monotonic() - started,
        memory_gb=spec.memory_gb,
        finalists=[
            Finalist(
                **fields_of(Choice, each.spec),
                trials=list(each.records),
                over_memory_cap=each.is_over_memory_cap(),
            )
            for each in finalists
        ],
        winner=Choice(**fields_of(Choice, winner.spec)) if winner else None,
        imports=Imports(stamp, search.imported | imported),
    )
    write_record(output, record)
