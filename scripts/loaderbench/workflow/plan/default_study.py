"""The built-in experiments: how they follow the machine, and how they meet the user's config."""

from collections.abc import Iterator

from loaderbench.model.plain import Document
from loaderbench.workflow.plan.experiments import cores

FIRST_LOOK, RANDOM_JPEGS = "first-look", "random-jpegs"
SAMPLES_PER_CORE = 384  # six batches for each worker
MOST_SAMPLES = 32 * SAMPLES_PER_CORE


def fit_default_study(ours: Document, user: Document) -> None:
    datasets, experiments = ours["datasets"], ours["experiments"]
    samples = min(
        MOST_SAMPLES, max(datasets["imagenet-like"]["samples"], SAMPLES_PER_CORE * cores())
    )
    datasets["imagenet-like"]["samples"] = samples
    if user.get("run") == [FIRST_LOOK]:
        datasets["data"]["samples"] = samples
    for name in ("loading", "training", RANDOM_JPEGS, FIRST_LOOK):
        experiments[name]["workers"] = [cores()]
    for name, experiment in experiments.items():
        for key in user.get("defaults", {}):  # the user's defaults win over our experiments
            if key != "study":
                experiment.pop(key, None)
        # Whoever sets the repetitions gets just so many, as in an experiment of their own.
        if "repetitions" in user.get("defaults", {}) | user.get("experiments", {}).get(name, {}):
            experiment.pop("budget_s", None)


def name_notices(user: Document, ours: Document, run: list[str]) -> Iterator[str]:
    for name in user.get("experiments", {}):
        if name not in ours:
            continue
        merged = f"'{name}' is the name of a built-in experiment, so your keys are merged over ours"
        if "run" not in user:
            others = "the whole default study runs" if name in run else "it is not run"
            yield f"{merged}, and {others}. To run yours alone, rename it, or set run: [{name}]."
        elif name in run and name not in ("tune", FIRST_LOOK):  # their commands say to use them
            yield f"{merged}. Rename it to start from the plain defaults."
