import sys

from snakemake.utils import min_version

min_version("9.27")
sys.path.insert(0, str(Path(workflow.basedir, "scripts")))

from loaderbench.plan.env_lock import build_envs_in_turn
from loaderbench.plan.handlers import begin, conclude, make_plan, regret
from loaderbench.plan.plan import code_of, report_code, script
from loaderbench.plan.tuning import TuningJobs

# Merges `config` over config/config.yaml and checks it, before any env is built.
plan, outline = make_plan(config, workflow)
tuning = TuningJobs(plan)
build_envs_in_turn()


wildcard_constraints:
    dataset="[^/]+",
    env="[^/]+",
    experiment="[^/]+",
    format="[^/]+",
    storage="[^/]+",
    mode="[a-z]+",
    raw_samples="[0-9]*",
    repetition="[0-9]+",


# Naming every record makes Snakemake redo a deleted one, though the report is up to date.
rule all:
    input:
        outline.records,
        "results/summary.csv",
        "results/report.html",


include: "rules/envs.smk"
include: "rules/datasets.smk"
include: "rules/ingest.smk"
include: "rules/stage.smk"
include: "rules/references.smk"
include: "rules/trials.smk"
include: "rules/report.smk"


onstart:
    begin(plan, outline, workflow)


onsuccess:
    conclude(workflow)


onerror:
    regret()
