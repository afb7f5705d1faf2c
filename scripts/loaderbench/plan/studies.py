"""What sets the three kinds of experiment apart: their keys and their defaults."""

import os

from loaderbench.errors import UserError
from loaderbench.records import Record

_SHARED = ("study", "datasets", "repetitions")
_OWN_KEYS = {
    "ingestion": ("formats", "modes", "raw_samples"),
    "tuning": ("budget_s", "memory_gb", "finalists"),
}
_FIXED_IN_TUNING = {"ranks": [1], "nodes": 1, "access": ["direct"], "max_batches": None}


def with_defaults(experiment: Record, ours: Record, users: Record) -> Record:
    is_tuning = (users | experiment).get("study") == "tuning"
    return ours | (_tuning_defaults() if is_tuning else {}) | users | experiment


def _tuning_defaults() -> Record:
    cores = len(os.sched_getaffinity(0))
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return {
        "recipes": ["tuned", "stock"],
        "batch_size": [64, 32, 128, 256],
        "workers": list(dict.fromkeys([cores, max(1, cores // 2), 2 * cores])),
        "budget_s": 300,
        "memory_gb": max(1, int(0.8 * memory / 1e9)),
        "finalists": 3,
    }


def check_study(key: str, experiment: Record, given: Record) -> None:
    study = experiment["study"]
    for name in sorted(given.keys() - set(_SHARED)):
        owner = next((each for each, keys in _OWN_KEYS.items() if name in keys), "loading")
        if owner != study and (owner, study) != ("loading", "tuning"):
            raise UserError(f"{key}.{name}: this key is for experiments with study: {owner}.")
    for name, value in _FIXED_IN_TUNING.items():
        if study == "tuning" and experiment.get(name) != value:
            raise UserError(
                f"{key}.{name}: the tuner runs whole epochs in one rank, and copies nothing."
            )
