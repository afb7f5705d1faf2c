"""The tuner's jobs: one for each experiment, dataset and storage with `study: tuning`."""

from loaderbench.plan.combinations import Combination
from loaderbench.plan.plan import Plan, Wildcards, code_of
from loaderbench.records import Record, canonical

_KEYS = ("batch_size", "workers", "budget_s", "memory_gb", "finalists")


class TuningJobs:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def _candidates(self, wildcards: Wildcards) -> list[Combination]:
        return self._plan.tunings[wildcards.experiment, wildcards.dataset, wildcards.storage]

    def inputs(self, wildcards: Wildcards) -> list[str]:
        inputs = map(self._plan.inputs_of, self._candidates(wildcards))
        return sorted({path for each in inputs for path in each.values()})

    def spec(self, wildcards: Wildcards) -> str:
        config = self._plan.config
        experiment = config.experiments[wildcards.experiment]
        groups: dict[str, list[Combination]] = {}
        for each in self._candidates(wildcards):
            groups.setdefault(f"{each.loader}/{each.recipe}", []).append(each)
        return canonical(
            {
                **{key: experiment[key] for key in _KEYS},
                "entries": [self._entry(*group, experiment["knobs"]) for group in groups.items()],
                "repetitions": [
                    self._plan.repeated(n + 1) for n in range(experiment["repetitions"])
                ],
                "config": config.given,
                "code": code_of("tune.py", "serve_probes.py"),
            }
        )

    def _entry(self, name: str, candidates: list[Combination], fixed_knobs: Record) -> Record:
        """One loader's recipe, with the values that the search may give it."""
        first = candidates[0]
        loader = self._plan.config.catalogue.loaders[first.loader]
        return {
            "name": name,
            "trial": self._plan.spec_of(first) | self._plan.repeated(1),
            "inputs": self._plan.inputs_of(first),
            "knobs": {k: v for k, v in loader.knobs(first.recipe).items() if k not in fixed_knobs},
            "workers": list(dict.fromkeys(each.workers for each in candidates)),
            "compiles": loader.facts.get("compiles", False),
        }
