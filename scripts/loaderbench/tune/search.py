"""The search: Optuna proposes settings, probes judge them, and a journal keeps every probe."""

import hashlib
import math
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from statistics import geometric_mean

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage
from optuna.trial import TrialState

from loaderbench.analysis.wording import settings_label
from loaderbench.process.host import describe_host
from loaderbench.records import Record, canonical, read_record
from loaderbench.trial.obstacles import obstacle
from loaderbench.trial.run import load_spec
from loaderbench.tune.probe import MEASURED, PRUNED, Terms, follow
from loaderbench.tune.prober import Prober, open_prober

PROBES_OF_A_SETTING = 2  # a second one tempers a lucky first
PATIENCE = 100  # proposals in a row that need no probe, after which the space counts as spent


def settings_key(settings: Record) -> str:
    return canonical([settings[key] for key in ("entry", "batch_size", "workers", "knobs")])


def ranked(probes: list[Record]) -> list[Record]:
    """The settings with a prediction and no failure, fastest first."""
    groups: dict[str, list[Record]] = {}
    for probe in probes:
        groups.setdefault(settings_key(probe), []).append(probe)
    means = [
        {**group[0], "samples_per_s": geometric_mean(rates)}
        for group in groups.values()
        if (rates := [each["samples_per_s"] for each in group if each["samples_per_s"]])
        and all(each["ending"] in (MEASURED, PRUNED) for each in group)
    ]
    return sorted(means, key=lambda each: -each["samples_per_s"])


class Search:
    def __init__(self, spec: Record, limits: Record, folder: Path) -> None:
        self._spec, self._limits, self._folder = spec, limits, folder
        self._entries = {entry["name"]: entry for entry in spec["entries"]}
        self._probers: dict[str, Prober] = {}
        self._servers = ExitStack()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.name = self._identity()
        self._study = optuna.create_study(
            storage=JournalStorage(
                JournalFileBackend(str(folder / f"{self.name}.journal"), _NoLock())  # type: ignore[arg-type]
            ),
            study_name=self.name,
            direction="maximize",
            pruner=optuna.pruners.PercentilePruner(25, n_startup_trials=2),
            load_if_exists=True,
        )
        earlier = self._study.trials
        self._study.sampler = optuna.samplers.TPESampler(
            seed=len(earlier), n_startup_trials=len(self._entries)
        )
        self.probes = [each.user_attrs["probe"] for each in earlier if "probe" in each.user_attrs]

    def _identity(self) -> str:
        """Of all that a probe depends on, so that a search resumes only while its probes hold."""
        kept = {k: self._spec[k] for k in ("entries", "batch_size", "workers", "memory_gb", "code")}
        inputs = sorted(
            {path for entry in self._entries.values() for path in entry["inputs"].values()}
        )
        facts = [kept, [read_record(Path(path)) for path in inputs], describe_host()["hardware_id"]]
        return hashlib.sha256(canonical(facts).encode()).hexdigest()[:12]

    @property
    def spent_s(self) -> float:
        return sum(probe["seconds"] for probe in self.probes)

    def run(self) -> None:
        self._enqueue_first_guesses()
        needless = 0
        with self._servers:
            while self.spent_s < self._spec["budget_s"] and needless < PATIENCE:
                before = len(self.probes)
                self._judge(self._study.ask())
                needless = 0 if len(self.probes) > before else needless + 1

    def _enqueue_first_guesses(self) -> None:
        """Each entry with the first of every list; all first recipes before any second."""
        entries = list(self._entries.values())
        loaders = [entry["trial"]["loader"] for entry in entries]
        for place in sorted(range(len(entries)), key=lambda n: loaders[:n].count(loaders[n])):
            entry = entries[place]
            guess = {
                "entry": entry["name"],
                "batch_size": self._spec["batch_size"][0],
                "workers": entry["workers"][0],
            }
            guess |= {
                f"{entry['name']}/{knob}": values[0] for knob, values in entry["knobs"].items()
            }
            self._study.enqueue_trial(guess, skip_if_exists=True)

    def _propose(self, trial: optuna.Trial) -> Record:
        name = trial.suggest_categorical("entry", list(self._entries))
        entry = self._entries[name]
        knobs = {k: trial.suggest_categorical(f"{name}/{k}", v) for k, v in entry["knobs"].items()}
        return {
            "entry": name,
            **{key: entry["trial"][key] for key in ("loader", "recipe")},
            **{
                key: trial.suggest_categorical(key, self._spec[key])
                for key in ("batch_size", "workers")
            },
            "knobs": entry["trial"]["knobs"] | knobs,
        }

    def _judge(self, trial: optuna.Trial) -> None:
        settings = self._propose(trial)
        known = [probe for probe in self.probes if settings_key(probe) == settings_key(settings)]
        worth_probing = len(known) < PROBES_OF_A_SETTING and all(
            p["ending"] == MEASURED for p in known
        )
        if worth_probing and settings["workers"] in self._entries[settings["entry"]]["workers"]:
            started = time.monotonic()
            probe = settings | self._probe(settings, trial)
            probe["seconds"] = time.monotonic() - started
            trial.set_user_attr("probe", probe)
            self.probes.append(probe)
            known.append(probe)
            rate = f", {probe['samples_per_s']:,.0f} samples/s" if probe["samples_per_s"] else ""
            print(f"{self.spent_s:4.0f} s  {settings_label(settings)}: {probe['ending']}{rate}")
        if (means := ranked(known)) and known[-1]["ending"] == MEASURED:
            self._study.tell(trial, math.log(means[0]["samples_per_s"]))
        else:
            self._study.tell(trial, state=TrialState.PRUNED)

    def _probe(self, settings: Record, trial: optuna.Trial) -> Record:
        entry = self._entries[settings["entry"]]
        inputs = {name: read_record(Path(path)) for name, path in entry["inputs"].items()}
        spec = entry["trial"] | settings
        load = load_spec(spec, inputs["manifest"], inputs["selection"])
        log = self._folder / "obstacle.log"
        if found := obstacle(load, spec["consumer"], inputs["env"], inputs["ingested"], log):
            return {"ending": found.reason, "samples_per_s": None, "cache": None}
        if spec["loader"] not in self._probers:
            self._probers[spec["loader"]] = self._servers.enter_context(open_prober(entry))
        prober = self._probers[spec["loader"]]
        cache = prober.set_cache(inputs["ingested"]["bytes"])

        def should_prune(window: int, rate: float) -> bool:
            trial.report(math.log(rate), window)
            return trial.should_prune()

        terms = Terms(
            inputs["selection"]["samples"],
            max((each["samples_per_s"] for each in ranked(self.probes)), default=0),
            self._spec["memory_gb"] * 1e9,
            self._limits["stall_s"],
            prober.rss_bytes,
            should_prune,
        )
        request = {**spec, "load": asdict(load), "compiles": entry["compiles"]}
        with prober.probing(request) as answers:
            ending, rate = follow(answers, spec, terms)
        return {"ending": ending, "samples_per_s": rate, "cache": cache}


class _NoLock:
    """Snakemake already locks the folder, and Optuna's lock file would outlive a killed search."""

    def acquire(self) -> bool:
        return True

    def release(self) -> None: ...
