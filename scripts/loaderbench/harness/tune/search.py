"""The search: Optuna proposes settings, probes judge them, and a journal keeps every probe."""

import math
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import FrozenTrial, TrialState

from loaderbench.harness.process.host import describe_host
from loaderbench.harness.storage.access import Access, open_storage
from loaderbench.harness.trial.obstacles import obstacle
from loaderbench.harness.trial.run import load_spec
from loaderbench.harness.trial.runner import open_runner
from loaderbench.harness.tune.probe import ProbeObserver, set_page_cache
from loaderbench.model.datasets import Manifest, Selection
from loaderbench.model.environment import with_decoder
from loaderbench.model.plain import canonical, fields_of
from loaderbench.model.protocol import TimeLimits
from loaderbench.model.records import Imports, digest, file_digest, read_record
from loaderbench.model.settings import choice_label
from loaderbench.model.tuning import MEASURED, PRUNED, RETRY, Candidate, Choice, Probe, TuningSpec
from loaderbench.system.files import write_text
from loaderbench.workloads.tasks import ProbeTask

PROBES_OF_A_SETTING = 2  # a second one tempers a lucky first
PATIENCE = 100  # proposals in a row that need no probe, after which the space counts as spent


def _key(choice: Choice) -> str:
    return canonical(fields_of(Choice, choice))


def ranked(probes: list[Probe]) -> list[Probe]:
    """The settings with a prediction and no failure, fastest first."""
    groups: dict[str, list[Probe]] = {}
    for probe in probes:
        groups.setdefault(_key(probe), []).append(probe)
    means = [
        replace(group[0], samples_per_s=geometric_mean(rates))
        for group in groups.values()
        if (rates := [each.samples_per_s for each in group if each.samples_per_s])
        and all(each.ending in (MEASURED, PRUNED) for each in group)
    ]
    return sorted(means, key=lambda each: -(each.samples_per_s or 0))


class Search:
    def __init__(self, spec: TuningSpec, limits: TimeLimits, folder: Path) -> None:
        self._spec, self._limits, self._folder = spec, limits, folder
        self._accesses: dict[Path, Access] = {}  # by the record of their staging
        self._open = ExitStack()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.name = self._identity()
        self._resume(journal := folder / f"{self.name}.journal")
        if Imports(files=self.imported).have_changed():
            journal.unlink()
            self._resume(journal)
        if (folder / RETRY).exists():
            self._forget_failures()
            (folder / RETRY).unlink()

    def _identity(self) -> str:
        """A digest of all that a probe depends on, so that a search resumes only while its probes
        hold.
        """
        spec = replace(
            self._spec, budget_s=0, finalists=0, repetitions=0, full_samples=0, definitions={}
        )
        inputs = [path for each in spec.candidates for path in each.inputs.all()]
        return digest([spec, list(map(file_digest, inputs)), describe_host().hardware_id], 12)

    def _resume(self, journal: Path) -> None:
        self._study = optuna.create_study(
            storage=JournalStorage(JournalFileBackend(str(journal), _NoLock())),  # type: ignore[arg-type]
            study_name=self.name,
            direction="maximize",
            pruner=optuna.pruners.PercentilePruner(25, n_startup_trials=2),
            load_if_exists=True,
        )
        self._study.sampler = optuna.samplers.TPESampler(
            seed=len(self._study.trials), n_startup_trials=len(self._spec.named)
        )
        self.probes = [probe for _trial, probe in self._remembered()]
        self.imported: dict[str, str] = self._study.user_attrs.get("imported", {})

    def _remembered(self) -> list[tuple[FrozenTrial, Probe]]:
        forgotten = self._study.user_attrs.get("forgotten", [])
        probed = (each for each in self._study.trials if "probe" in each.user_attrs)
        return [(t, Probe(**t.user_attrs["probe"])) for t in probed if t.number not in forgotten]

    def _forget_failures(self) -> None:
        """A journal only grows, so it notes which of its probes no longer count."""
        failed = [trial for trial, probe in self._remembered() if probe.has_failed]
        for trial in failed:
            self._study.enqueue_trial(trial.params, {RETRY: True})
        forgotten = [*self._study.user_attrs.get("forgotten", []), *(t.number for t in failed)]
        self._study.set_user_attr("forgotten", forgotten)
        self.probes = [probe for _trial, probe in self._remembered()]

    def _goes_on(self) -> bool:
        """A probe that is retried gets its turn even when the budget is spent."""
        waiting = self._study.get_trials(deepcopy=False, states=[TrialState.WAITING])
        return self.spent_s < self._spec.budget_s or any(RETRY in t.user_attrs for t in waiting)

    @property
    def spent_s(self) -> float:
        return sum(probe.seconds for probe in self.probes)

    def run(self) -> None:
        self._enqueue_first_guesses()
        needless = 0
        with self._open:
            while self._spec.candidates and self._goes_on() and needless < PATIENCE:
                before = len(self.probes)
                self._judge(self._study.ask())
                needless = 0 if len(self.probes) > before else needless + 1

    def _enqueue_first_guesses(self) -> None:
        """Queues each candidate with its default settings, every loader's first recipe first."""
        named = list(self._spec.named.items())
        loaders = [candidate.trial.loader for _name, candidate in named]
        for place in sorted(range(len(named)), key=lambda n: loaders[:n].count(loaders[n])):
            name, candidate = named[place]
            guess = {f"{name}/{knob}": values[0] for knob, values in candidate.knobs.items()}
            guess |= {"batch_size": self._spec.batch_size[0], "workers": candidate.workers[0]}
            self._study.enqueue_trial({"candidate": name, **guess}, skip_if_exists=True)

    def _propose(self, trial: optuna.Trial) -> Probe:
        name = trial.suggest_categorical("candidate", list(self._spec.named))
        candidate = self._spec.named[name]
        knobs = {k: trial.suggest_categorical(f"{name}/{k}", v) for k, v in candidate.knobs.items()}
        return Probe(
            loader=candidate.trial.loader,
            recipe=candidate.trial.recipe,
            batch_size=trial.suggest_categorical("batch_size", self._spec.batch_size),
            workers=trial.suggest_categorical("workers", self._spec.workers),
            knobs=candidate.trial.knobs | knobs,
            ending="",
        )

    def _judge(self, trial: optuna.Trial) -> None:
        probe = self._propose(trial)
        candidate = self._spec.named[probe.candidate]
        known = [each for each in self.probes if _key(each) == _key(probe)]
        is_open = len(known) < PROBES_OF_A_SETTING and all(p.ending == MEASURED for p in known)
        if is_open and probe.workers in candidate.workers:
            started = time.monotonic()
            self._run_probe(probe, candidate, trial)
            probe.seconds = time.monotonic() - started
            self._study.set_user_attr("imported", self.imported)
            trial.set_user_attr("probe", vars(probe))
            self.probes.append(probe)
            known.append(probe)
            rate = f", {probe.samples_per_s:,.0f} samples/s" if probe.samples_per_s else ""
            print(f"{self.spent_s:4.0f} s  {choice_label(probe)}: {probe.ending}{rate}", flush=True)
        if (means := ranked(known)) and known[-1].ending == MEASURED:
            self._study.tell(trial, math.log(means[0].samples_per_s or 1))
        else:
            self._study.tell(trial, state=TrialState.PRUNED)

    def _run_probe(self, probe: Probe, candidate: Candidate, trial: optuna.Trial) -> None:
        spec, inputs = replace(candidate.trial, **fields_of(Choice, probe)), candidate.inputs
        load, manifest = load_spec(spec, inputs), read_record(Manifest, inputs.manifest)
        write_text(log := self._folder / self.name / "probes" / f"{trial.number}.log", "")
        probe.log = str(log)
        if found := obstacle(load, spec.consumer, inputs, log):
            probe.status, probe.ending = found.status, found.reason
            return
        access = self._access_of(candidate).renewed()
        probe.cache = set_page_cache(access.folder, manifest.bytes)

        def should_prune(window: int, rate: float) -> bool:
            trial.report(math.log(rate), window)
            return trial.should_prune()

        samples = read_record(Selection, inputs.selection).samples
        best = max((each.samples_per_s or 0 for each in ranked(self.probes)), default=0)
        observer = ProbeObserver(spec, samples, best, self._spec.memory_gb * 1e9, should_prune)
        task = ProbeTask(
            loader=spec.loader,
            plugin=spec.plugin,
            location=access.location,
            load=load,
            compiles=candidate.facts.compiles,
        )
        with open_runner(
            with_decoder(inputs.env, inputs.decoder), self._limits, access.keys
        ) as runner:
            outcome = runner.run("loaderbench.worker.probe", task, log, observer=observer)
        access.rule_out_the_storage(outcome)
        probe.status, probe.ending = outcome.status, outcome.reason or "an epoch ended early"
        probe.samples_per_s = observer.samples_per_s
        self.imported |= outcome.imported

    def _access_of(self, candidate: Candidate) -> Access:
        spec, staged = candidate.trial, candidate.inputs.staged
        if staged not in self._accesses:
            opened = open_storage(spec.storage, staged, spec.seed)
            self._accesses[staged] = self._open.enter_context(opened)
        return self._accesses[staged]


class _NoLock:
    """The run already locks the folder, and Optuna's lock file would outlive a killed search."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None: ...
