"""The rows of a run, and the records that each needs."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from loaderbench.model import paths
from loaderbench.model.paths import RESULTS, TrialInputs
from loaderbench.model.plain import fields_of
from loaderbench.model.references import References
from loaderbench.model.settings import Combination, OnData, name_part
from loaderbench.model.storages import Storage
from loaderbench.model.tables import (
    Outline,
    PlannedCombination,
    PlannedWrite,
    PricedConsumer,
    PricedStorage,
)
from loaderbench.workflow.plan.combinations import as_resumed, combinations, tunings, writes
from loaderbench.workflow.plan.config import Config
from loaderbench.workflow.plan.stored_forms import with_stored_forms
from loaderbench.workloads.medium import Capability, medium_named


def _with_records(row: PlannedCombination) -> PlannedCombination:
    if not row.declined:
        row.resumes = paths.repetitions(f"resumes/{row.folder}", row.repetitions)
    return row


def _with_decoder(transform: str, trial: Combination) -> str:
    """Joins a transform and its decoder for a record's name. Transform names never contain '+'."""
    return f"{transform}+{trial.decoder}" if trial.decoder else transform


class Plan:
    def __init__(self, config: Config, unusual: Mapping[str, float] | None = None) -> None:
        """`unusual` has the share of a dataset's files that some libraries need re-encoded."""
        self.config = config = with_stored_forms(config, unusual)
        self.rows = list(combinations(config))
        self.trials: dict[str, Combination] = {}  # by folder
        runnable = [row for row in self.rows if not row.declined]
        for row in runnable:
            self.trials[folder := row.folder] = row
            row.trials = paths.repetitions(f"trials/{folder}", row.repetitions)
            if config.experiments[row.experiment].references:
                row.references = self._references(row)
        self.writes = list(writes(config))
        self.tunings: dict[str, list[PlannedCombination]] = {}
        for name, asked in tunings(config).items():
            if candidates := [each for each in asked if not each.declined]:
                self.tunings[name] = candidates
            if config.python:  # a loader that is left out for want of a library must show
                usable = {each.loader for each in candidates}
                self.rows += {r.loader: r for r in asked[::-1] if r.loader not in usable}.values()
        self.rounds: dict[str, list[PlannedCombination]] = {}  # by experiment
        for row in self.rows:
            if row.trials and config.experiments[row.experiment].budget_s:
                self.rounds.setdefault(row.experiment, []).append(row)
        candidates = [row for rows in self.tunings.values() for row in rows]
        self.resumes = list(self._resumes([*self.rows, *candidates]))
        self.resumed = {row.folder: row for row in self.resumes if row.resumes}
        # Every combination that some job reads.
        self.readers = [*self.trials.values(), *candidates, *self.resumed.values()]
        for row in (*self.rows, *(rows[0] for rows in self.tunings.values())):
            if not row.counts_as_original and not row.declined:
                name = f"{row.stored}/fidelity-{row.transform}.json"
                row.references.fidelity = RESULTS / "references" / name

    def _resumes(self, rows: list[PlannedCombination]) -> Iterator[PlannedCombination]:
        """The study's rows, then those that `must_resume` asks for, once in each experiment."""
        for row in combinations(self.config, "resume"):
            yield _with_records(as_resumed(row))
        asked: dict[tuple[str, ...], PlannedCombination] = {}
        for row in rows:
            if row.declined:
                continue
            if (experiment := self.config.experiments[row.experiment]).must_resume:
                resumed = _with_records(replace(as_resumed(row), repetitions=1))
                # The tuner has too many settings, so its first stand for a recipe.
                alike = (row.stored, row.storage, row.loader, row.recipe)
                key = alike if experiment.study == "tuning" else (resumed.folder,)
                row.resumes = asked.setdefault((row.experiment, *key), resumed).resumes
        yield from asked.values()

    def _references(self, trial: Combination) -> References:
        folder = f"references/{trial.stored}"
        storage = "local" if trial.access == "copy" else trial.storage
        work = ""  # where decoding alone has a reference of its own, only a function adds to it
        medium = self.config.datasets[trial.stored].medium
        if self.config.runs_function(trial.transform, trial.stored) or not medium_named(medium).can(
            Capability.DECODING_ALONE
        ):
            work = f"-{_with_decoder(trial.transform, trial)}"
        return References(
            paths.repetitions(f"{folder}/decode{work}", trial.repetitions),
            RESULTS / folder / "read" / storage / f"{self.format_of(trial)}.json",
        )

    def storage(self, name: str) -> Storage:
        """A copy is read from the local disk, and a link leads to MinIO: neither need be named."""
        return self.config.storages.get(name, Storage(name, name))

    def format_of(self, trial: Combination) -> str:
        in_place = self.config.datasets[trial.stored].in_place
        return in_place or self.config.catalogue.loaders[trial.loader].facts.format

    def inputs_of(self, trial: Combination) -> TrialInputs:
        manifest, format_name = paths.manifest(trial.stored), self.format_of(trial)
        selection = manifest.with_name(f"classes-{name_part(trial.classes)}.json")
        storage = self.storage(trial.storage)
        return TrialInputs(
            manifest,
            selection if trial.classes else manifest,
            paths.environment(self.config.catalogue.loaders[trial.loader].facts.env),
            *self.files_of(trial.stored, format_name, storage),
            self._audit_of(trial),
            paths.decoder_env(trial.decoder),
        )

    def files_of(
        self, dataset: str, format_name: str, storage: Storage
    ) -> tuple[Path | None, Path]:
        """The records of their ingestion and of their staging."""
        if storage.read_only:
            return None, paths.manifest(dataset)
        staged = paths.staged(storage.store.name, dataset, format_name)
        return paths.ingested(dataset, format_name), staged

    def _audit_of(self, trial: Combination) -> Path | None:
        """The path of a trial's audit. A transform without steps needs none."""
        medium = medium_named(self.config.datasets[trial.stored].medium)
        if (
            medium.can(Capability.AUDIT)
            and medium.transforms.get(trial.transform) != ()
            and not self.config.runs_function(trial.transform, trial.stored)
        ):
            name = f"{trial.recipe}-{_with_decoder(trial.transform, trial)}.json"
            return RESULTS / "audits" / medium.name / trial.loader / name
        return None

    def outline(self) -> Outline:
        config, catalogue, all_writes = self.config, self.config.catalogue, self._all_writes()
        loaders = sorted({each.loader for each in (*self.rows, *self.resumes, *self.readers)})
        formats = {each.format for each in all_writes}
        return Outline(
            combinations=self.rows,
            resumes=self.resumes,
            writes=all_writes,
            tunings={f"{RESULTS}/tuning/{k}/tuning.json": v[0] for k, v in self.tunings.items()},
            rounds=[f"{RESULTS}/rounds/{name}/rounds.json" for name in self.rounds],
            datasets=list(map(paths.manifest, config.datasets)),
            speeds={
                r.storage: RESULTS / "probes" / f"{r.storage}.json" for r in self._copy_readers()
            },
            accelerator=config.accelerator,
            accelerator_price_per_hour=config.hourly_prices[config.accelerator.name],
            currency=config.currency,
            base=catalogue.base(),
            budgets_s={name: each.budget_s for name, each in config.experiments.items()},
            loaders={name: catalogue.loaders[name].facts for name in loaders},
            formats={n: catalogue.formats[n].facts for n in sorted(formats)},
            storages={
                name: PricedStorage(**vars(spec), prices=config.prices[name])
                for name, spec in config.storages.items()
            },
            consumers={
                name: PricedConsumer(**vars(spec), price_per_hour=config.hourly_prices[name])
                for name, spec in config.consumers.items()
            },
        )

    def _copy_readers(self) -> list[Combination]:
        """The rows that read a copy.

        Data in place is not ingested, and its storage is not probed.
        """
        return [each for each in self.readers if not self.storage(each.storage).read_only]

    def _all_writes(self) -> list[PlannedWrite]:
        """The study's rows, and one for each write for trials that the study does not cover."""
        covered = {(each.stored, each.format) for each in self.writes if each.mode == "encoded"}
        needed = {(trial.stored, self.format_of(trial)): trial for trial in self._copy_readers()}
        return self.writes + [
            PlannedWrite(
                **fields_of(OnData, trial),
                experiment="",
                repetitions=1,
                format=name,
                mode="encoded",
                records=[paths.ingested(stored, name)],
            )
            for (stored, name), trial in needed.items()
            if (stored, name) not in covered
        ]
