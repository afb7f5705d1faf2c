"""Answers the rules' questions about a job, from its wildcards: its inputs, env and order."""

import random
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any

from loaderbench import PACKAGE, RUNTIME
from loaderbench.errors import UserError
from loaderbench.model import paths
from loaderbench.model.code import adapter_digest, code_digest, module_file
from loaderbench.model.datasets import is_markers
from loaderbench.model.locations import JOB_ENTRY, WORKER_ENTRY
from loaderbench.model.plain import fields_of
from loaderbench.model.protocol import order
from loaderbench.model.records import Imports, digest, read_record
from loaderbench.model.settings import Combination, Settings, name_part, work_of
from loaderbench.model.trials import AuditSpec, Cluster, TrialSpec
from loaderbench.model.tuning import Candidate, TuningSpec
from loaderbench.model.writes import WriteSpec
from loaderbench.workflow.plan.catalogue import Entry
from loaderbench.workflow.plan.cuda_envs import with_cuda
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workloads.medium import medium_named
from loaderbench.workloads.source_files import media_by_suffix
from loaderbench_runtime.processing import TransformSpec

Wildcards = Any
_INGEST, _TRIAL, _TUNE = (
    "harness.ingest.ingest",
    "harness.trial.run.run_trial",
    "harness.tune.run.tune",
)
_EXPORTED = RUNTIME / "training" / "loader.py", PACKAGE / "harness" / "export" / "loader.template"
_AUDIT, _RESUME = "harness.trial.audit.run_audit", "harness.trial.resume.run_resume"


@dataclass
class _WithImports:
    imports: Imports = field(default_factory=Imports)


def _runs_users_code(spec: TrialSpec) -> bool:
    parts = spec.own_transform, spec.consumer
    return bool(spec.plugin) or any(each and each.function for each in parts)


class Jobs:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._config, self._catalogue = plan, plan.config, plan.config.catalogue
        self.outline = plan.outline()
        self.records = self.outline.records() + self.outline.rounds
        self._with_cuda = cache(with_cuda)
        self._stamp = cache(self._read_stamp)  # a job's record is gone once the job has begun

    def _code(self, stage: str, dataset: str = "", *more: Path, plugin: str | None = None) -> str:
        medium = self._config.dataset(dataset).medium if dataset else ""
        files = JOB_ENTRY, module_file(stage.rpartition(".")[0]), *more
        return code_digest(*files, plugin=plugin, medium=medium)

    def order(self, stage: str, on: str = "", *more: Path, **arguments: object) -> str:
        """A job's order.

        `stage` is a function of the package, and `on` the dataset whose medium it uses.
        """
        return order(f"loaderbench.{stage}", self._code(stage, on, *more), **arguments)

    def _read_stamp(self, record: str, may_import_users_code: bool) -> str:
        with suppress(OSError, UserError):
            if may_import_users_code or self._config.python:
                return read_record(_WithImports, f"{paths.RESULTS}/{record}").imports.next_stamp()
        return ""

    def conda(self, name: str) -> str | None:
        is_ours = name in ("harness", "report")
        has_env = self._config.needs_our_own_envs if is_ours else not self._config.python
        if not has_env:
            return None
        env = self._catalogue.envs[name]
        return str(self._with_cuda(env) if self._config.cuda else env)

    def priority(self, wildcards: Wildcards) -> int:
        """Orders the jobs: untimed ones first, then every first repetition, then every second.

        Rivals run one after another in a shuffled order, so that drift falls on them alike.
        """
        places, trial = 1000, self._plan.trials.get(getattr(wildcards, "trial", ""))
        contest, place = (
            random.Random(f"{self._config.seed}/{each}").randrange(places)
            for each in (trial and work_of(trial), wildcards)
        )
        return -((int(wildcards.repetition) * places + contest) * places + place)

    def describe_env(self, wildcards: Wildcards) -> str:
        name, users = wildcards.env, self._config.python if wildcards.env != "harness" else None
        if users:  # with the env's switches for telemetry
            variables = users.variables | self._catalogue.variables_of(name)
            users = replace(users, name=name, variables=variables)
        return self.order("model.environment.record_environment", name=name, users=users)

    def prepare_dataset(self, wildcards: Wildcards) -> str:
        spec = self._config.dataset(wildcards.dataset)
        return self.order("sources.prepare.prepare_dataset", spec.name, spec=spec)

    def select_classes(self, wildcards: Wildcards) -> str:
        filters = (sorted(each.classes) for each in self._plan.readers if each.classes)
        classes = next(each for each in filters if name_part(each) == wildcards.selection)
        stage = "sources.class_filter.select_classes"
        return self.order(stage, dataset=wildcards.dataset, classes=classes)

    def is_timed(self, wildcards: Wildcards) -> bool:
        return not is_markers(wildcards.dataset)

    def format_env(self, wildcards: Wildcards) -> Path:
        return paths.environment(self._catalogue.formats[wildcards.format].facts.env)

    def ingest(self, wildcards: Wildcards) -> str:
        entry, dataset = self._catalogue.formats[wildcards.format], wildcards.dataset
        code = self._adapter_code(_INGEST, dataset, entry)
        spec = WriteSpec(
            dataset=dataset,
            format=entry.name,
            mode="encoded",
            plugin=entry.plugin,
            code=code,
            jpeg_only=entry.facts.jpeg_only,
        )
        record = f"formats/{dataset}/{entry.name}/ingest.json"
        if number := wildcards.get("repetition"):
            spec.mode, spec.repetition = wildcards.mode, int(number)
            spec.raw_samples = int(wildcards.raw_samples or 0) or None
            record = (
                f"ingestion/{dataset}/{entry.name}/{spec.mode}{wildcards.raw_samples}/{number}.json"
            )
        stamp = self._stamp(record, bool(entry.plugin))
        return self.order(_INGEST, spec=spec, env=self.format_env(wildcards), stamp=stamp)

    def _adapter_code(
        self, stage: str, dataset: str, entry: Entry[Any], consumer: str | None = None
    ) -> str:
        module, medium = stage.rpartition(".")[0], self._config.dataset(dataset).medium
        return adapter_digest(module, entry.module, entry.plugin, medium, consumer)

    def stage(self, wildcards: Wildcards) -> str:
        ingested = paths.ingested(wildcards.dataset, wildcards.format)
        storage = self._plan.storage(wildcards.storage)
        return self.order("harness.storage.stage.stage", storage=storage, ingested=ingested)

    def storage_speed(self, wildcards: Wildcards) -> str:
        storage = self._plan.storage(wildcards.storage)
        return self.order("harness.storage.speed.measure_speed", storage=storage)

    def _decoding_env(self, wildcards: Wildcards) -> Path:
        """An env with the tuned recipes' decoder, and with torch if there is a transform."""
        is_ours = self._config.needs_our_own_envs and not wildcards.own
        return paths.environment("harness" if is_ours else "pytorch")

    def decode_inputs(self, wildcards: Wildcards) -> list[Path]:
        decoder = paths.decoder_env(wildcards.own.partition("+")[2])
        return list(filter(None, [self._decoding_env(wildcards), decoder]))

    def decode_alone(self, wildcards: Wildcards) -> str:
        dataset, (name, _, decoder) = wildcards.dataset, wildcards.own[1:].partition("+")
        record = f"references/{dataset}/decode{wildcards.own}/{wildcards.repetition}.json"
        return self.order(
            "harness.reference.decode.decode_alone",
            dataset,
            WORKER_ENTRY,
            dataset=dataset,
            transform=self._config.transforms.get(name, TransformSpec(name)) if name else None,
            decoder=decoder,
            env=self._decoding_env(wildcards),
            stamp=self._stamp(record, self._config.runs_own_function(name)),
        )

    def fidelity_inputs(self, wildcards: Wildcards) -> list[Path]:
        original = next(r.dataset for r in self._plan.readers if r.stored == wildcards.dataset)
        return [paths.manifest(original), paths.manifest(wildcards.dataset)]

    def fidelity(self, wildcards: Wildcards) -> str:
        original, shrunk = self.fidelity_inputs(wildcards)
        name = wildcards.transform
        return self.order(
            "harness.reference.fidelity.measure_fidelity",
            wildcards.dataset,
            original=original,
            shrunk=shrunk,
            transform=self._config.transforms.get(name, TransformSpec(name)),
        )

    def read_inputs(self, wildcards: Wildcards) -> list[Path]:
        return list(filter(None, self._files_read(wildcards)))

    def _files_read(self, wildcards: Wildcards) -> tuple[Path | None, Path]:
        storage = self._plan.storage(wildcards.storage)
        return self._plan.files_of(wildcards.dataset, wildcards.format, storage)

    def read_alone(self, wildcards: Wildcards) -> str:
        ingested, staged = self._files_read(wildcards)
        files = {"storage": self._plan.storage(wildcards.storage), "ingested": ingested}
        return self.order(
            "harness.reference.read.read_alone", "", WORKER_ENTRY, staged=staged, **files
        )

    def _marker_inputs(self, wildcards: Wildcards) -> paths.TrialInputs:
        facts, markers = (
            self._catalogue.loaders[wildcards.loader].facts,
            f"+{wildcards.medium}-markers",
        )
        manifest, ingested = paths.manifest(markers), paths.ingested(markers, facts.format)
        env, decoder = paths.environment(facts.env), wildcards.transform.partition("+")[2]
        return paths.TrialInputs(
            manifest, manifest, env, ingested, ingested, decoder=paths.decoder_env(decoder)
        )

    def audit_inputs(self, wildcards: Wildcards) -> list[Path]:
        return sorted(set(self._marker_inputs(wildcards).all()))

    def audit(self, wildcards: Wildcards) -> str:
        entry, inputs = self._catalogue.loaders[wildcards.loader], self._marker_inputs(wildcards)
        transform, _, decoder = wildcards.transform.partition("+")
        spec = AuditSpec(
            loader=entry.name,
            plugin=entry.plugin,
            recipe=wildcards.recipe,
            transform=transform,
            decoder=decoder,
            knobs={k: values[0] for k, values in entry.facts.knobs_of(wildcards.recipe).items()},
            reuses_buffers=bool(entry.facts.reuses_buffers),
            own_transform=self._config.transforms.get(transform),
        )
        record = f"audits/{wildcards.medium}/{entry.name}/{spec.recipe}-{wildcards.transform}.json"
        code = self._adapter_code(_AUDIT, inputs.manifest.parent.name, entry)
        stamp = self._stamp(record, bool(entry.plugin))
        return order(f"loaderbench.{_AUDIT}", code, spec=spec, inputs=inputs, stamp=stamp)

    def trial_inputs(self, wildcards: Wildcards) -> list[Path]:
        return self._inputs([self._plan.trials[wildcards.trial]])

    def _inputs(self, trials: list[Any]) -> list[Path]:
        return sorted({path for each in trials for path in self._plan.inputs_of(each).all()})

    def trial(self, wildcards: Wildcards) -> str:
        trial = self._plan.trials[wildcards.trial]
        spec = self.trial_spec(trial, int(wildcards.repetition))
        stamp = self._stamp(
            f"trials/{wildcards.trial}/{spec.repetition}.json", _runs_users_code(spec)
        )
        return self.order(_TRIAL, spec=spec, inputs=self._plan.inputs_of(trial), stamp=stamp)

    def resume_inputs(self, wildcards: Wildcards) -> list[Path]:
        return sorted(set(self._unaudited(wildcards).all()))

    def _unaudited(self, wildcards: Wildcards) -> paths.TrialInputs:
        return replace(self._plan.inputs_of(self._plan.resumed[wildcards.resumed]), audit=None)

    def resume(self, wildcards: Wildcards) -> str:
        row = self._plan.resumed[wildcards.resumed]
        spec = self.trial_spec(row, int(wildcards.repetition), _RESUME)
        record = f"resumes/{wildcards.resumed}/{spec.repetition}.json"
        return self.order(
            _RESUME,
            spec=spec,
            inputs=self._unaudited(wildcards),
            changes=self._catalogue.loaders[row.loader].facts.resumes_with_other,
            stamp=self._stamp(record, _runs_users_code(spec)),
        )

    def trial_spec(self, trial: Combination, repetition: int, stage: str = _TRIAL) -> TrialSpec:
        entry, cluster = self._catalogue.loaders[trial.loader], self._config.cluster
        consumer = self._config.consumers.get(trial.consumer)
        commands = cluster.commands[: trial.nodes - 1]
        return TrialSpec(
            **fields_of(Settings, trial, classes=trial.classes and sorted(trial.classes)),
            storage=self._config.storages[trial.storage],
            consumer=consumer,
            cluster=replace(cluster, commands=commands) if commands else Cluster(),
            plugin=entry.plugin,
            code=self._adapter_code(
                stage, trial.stored, entry, consumer.kind if consumer else None
            ),
            warm_up_batches=entry.facts.warm_up_batches,
            own_transform=self._config.transforms.get(trial.transform),
            repetition=repetition,
            seed=random.Random(f"{self._config.seed}/{repetition}").getrandbits(30),
        )

    def rounds_inputs(self, wildcards: Wildcards) -> list[Path]:
        rows = self._plan.rounds[wildcards.experiment]
        return list(dict.fromkeys(path for row in rows for path in row.trials + row.resumes))

    def rounds(self, wildcards: Wildcards) -> str:
        rows = self._plan.rounds[name := wildcards.experiment]
        return self.order(
            "harness.rounds.run.run_rounds",
            experiment=name,
            budget_s=self._config.experiments[name].budget_s,
            outline_digest=digest([rows, [self.outline.loaders[row.loader] for row in rows]]),
        )

    def tune_inputs(self, wildcards: Wildcards) -> list[Path]:
        rows = self._plan.tunings[wildcards.tuning]
        return self._inputs(rows) + sorted({path for row in rows for path in row.resumes})

    def tune(self, wildcards: Wildcards) -> str:
        rows, candidates = self._plan.tunings[wildcards.tuning], dict[str, Candidate]()
        experiment = self._config.experiments[rows[0].experiment]
        for row in rows:
            if (name := f"{row.loader}/{row.recipe}") not in candidates:
                facts, (fixed,) = (
                    self._catalogue.loaders[row.loader].facts,
                    experiment.values["knobs"],
                )
                candidates[name] = Candidate(
                    trial=self.trial_spec(row, 1),
                    inputs=self._plan.inputs_of(row),
                    knobs={k: v for k, v in facts.knobs_of(row.recipe).items() if k not in fixed},
                    workers=[],
                    facts=facts,
                    resumes=row.resumes,
                )
            candidates[name].workers = list(dict.fromkeys([*candidates[name].workers, row.workers]))
        spec = TuningSpec(
            candidates=list(candidates.values()),
            batch_size=experiment.values["batch_size"],
            workers=experiment.values["workers"],
            budget_s=experiment.budget_s,
            memory_gb=experiment.memory_gb,
            finalists=experiment.finalists,
            repetitions=experiment.repetitions,
            full_samples=experiment.full_samples,
            definitions=self._config.definitions,
            code=self._code(_TUNE, rows[0].stored, *_EXPORTED),
        )
        stamp = self._stamp(
            f"tuning/{wildcards.tuning}/tuning.json",
            any(_runs_users_code(each.trial) for each in spec.candidates),
        )
        return self.order(_TUNE, spec=spec, stamp=stamp)

    def aggregate(self) -> str:
        return self.order("analysis.aggregate.aggregate", outline_digest=digest(self.outline))

    def report(self) -> str:
        templates = sorted((PACKAGE / "analysis" / "report" / "templates").iterdir())
        arguments = {"tables": paths.TABLES, "sample_suffixes": sorted(media_by_suffix())}
        media = (medium_named(spec.medium) for spec in self._config.datasets.values())
        arguments["tuned_decoders"] = {each.name: each.tuned_decoder for each in media}
        return self.order("analysis.report.page.render_report", "", *templates, **arguments)
