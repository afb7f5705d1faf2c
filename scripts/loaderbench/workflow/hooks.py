"""What the Snakefile does outside its rules: planning, and the first and last words of a run."""

import os
import shlex
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from loaderbench.errors import UserError
from loaderbench.model.locations import GATHERED_OPTIONS, JOB_ENTRY, conda_folder, this_python
from loaderbench.model.ownership import check_results_folder, mark_as_run
from loaderbench.model.paths import DAMAGED, MANIFEST, OUTLINE, RESULTS
from loaderbench.model.plain import canonical
from loaderbench.model.records import write_record
from loaderbench.model.storages import Storage
from loaderbench.system.command_line import link_command
from loaderbench.system.platforms import check_platform
from loaderbench.workflow.failures import Failures
from loaderbench.workflow.plan.catalogue import refuse_repeated_keys
from loaderbench.workflow.plan.config import load_config
from loaderbench.workflow.plan.disk import check_disk
from loaderbench.workflow.plan.jobs import Jobs
from loaderbench.workflow.plan.plan import Plan
from loaderbench.workflow.plan.shared_memory import shared_memory_notices
from loaderbench.workflow.preview import preview_datasets, unusual_datasets
from loaderbench.workflow.progress import Progress
from loaderbench.workflow.terminal import is_brief, print_results, quieten_jobs, quieten_snakemake

EXIT_FAILED_JOB, EXIT_BAD_INPUT = 1, 2
_RULES_ON_STORAGE = ("stage", "probe", "read_alone", "trial", "resume", "rounds", "tune")
_RULES_ON_DATA = (*_RULES_ON_STORAGE, "ingest", "study_ingestion", "audit", "decode_alone")
_RECORDS_OF_DATA = (MANIFEST, "ingest.json", "stage.json")


def _marked_as_damaged() -> Iterator[Path]:
    for folders, record in (("formats/*/*", "ingest.json"), ("staged/*/*/*", "stage.json")):
        yield from (mark.with_name(record) for mark in RESULTS.glob(f"{folders}/{DAMAGED}"))


@contextmanager
def _stopping_on_bad_input() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        print(f"loaderbench: {error}", file=sys.stderr, flush=True)
        os._exit(EXIT_BAD_INPUT)  # Snakemake would print a traceback for any exception


def _refuse_repeated_options() -> None:
    """Refuses an option of which Snakemake would heed only the last.

    Our command joins them first.
    """
    options = [each.partition("=")[0] for each in sys.argv[1:]]
    for spellings in GATHERED_OPTIONS:
        if sum(each in spellings for each in options) > 1:
            raise UserError(
                f"Snakemake heeds only the last {spellings[0]}. Give all values after one."
            )


class Run:
    def __init__(self, config: Mapping[str, Any], workflow: Any) -> None:
        self._workflow, self._failures = workflow, Failures()
        with _stopping_on_bad_input():
            check_platform()
            # Under --directory, PWD still names the folder where the user typed the paths.
            bases = [Path(os.environ.get("PWD") or Path.cwd()), Path.cwd()]
            for path in workflow.configfiles:
                refuse_repeated_keys(Path(path))
            loaded = load_config(config, bases)
            # A cluster's job plans anew, and removing uploads must work on a full disk.
            is_starting = workflow.is_main_process and "remove_uploads" not in sys.argv
            if is_starting:
                _refuse_repeated_options()
                check_results_folder(RESULTS)
                if not preview_datasets(loaded):
                    os._exit(EXIT_FAILED_JOB)
            self._plan = plan = Plan(loaded, unusual_datasets())
            if workflow.is_main_process:
                for notice in (*plan.config.notices, *shared_memory_notices(plan)):
                    print(f"loaderbench: {notice}", file=sys.stderr)
            if is_starting:
                check_disk(plan)
            self.jobs = Jobs(plan)
            self._set_up_conda()
        self._progress = Progress(plan, workflow)
        if is_brief():
            quieten_snakemake(workflow)
        self._entry = self._entry_in("harness")
        self.command = shlex.join(self._entry)

    def _entry_in(self, env: str) -> list[str]:
        python = ["python", "-Es"] if self.jobs.conda(env) else this_python()
        return [*python, str(JOB_ENTRY), "--limits", canonical(self._plan.config.limits)]

    def command_in_env(self, wildcards: Any) -> str:
        return shlex.join(self._entry_in(wildcards.env))

    def _set_up_conda(self) -> None:
        # These need Linux, which is now known.
        from loaderbench.workflow.conda_setup import ensure_conda
        from loaderbench.workflow.env_lock import build_envs_in_turn

        if self._plan.config.python:
            self._workflow.deployment_settings.deployment_method = frozenset()
        elif str(conda_folder()) in os.environ.get("PATH", ""):
            ensure_conda()
        build_envs_in_turn()

    def begin(self) -> None:
        """Runs once the envs exist, and only if some job must run."""
        from loaderbench.harness.process.janitor import claim_folder

        logger.addHandler(self._failures)
        jobs = {job.rule.name: job for job in self._workflow.dag.needrun_jobs()}
        with _stopping_on_bad_input():
            if on_storage := [jobs[name] for name in _RULES_ON_STORAGE if name in jobs]:
                self._check_storages(on_storage[0].conda_env)
            self._write_damaged_data_again()
            claim_folder()
        mark_as_run(RESULTS)
        link_command()
        # Slurm's plugin cannot ask for --mem=0, which is a node's whole memory. `mem_mb` wins.
        os.environ.setdefault("SBATCH_MEM_PER_NODE", "0")
        if jobs.keys() & {"aggregate", "rounds"}:  # the outline is too large for a command line
            write_record(OUTLINE, self.jobs.outline)
        if is_brief():
            quieten_jobs()

    def _check_storages(self, env: Any) -> None:
        """Checks the user's storages.

        As a rule, its failure would not stop ingestion under keep-going.
        """
        storages = self._plan.config.storages.values()
        if users := [each for each in storages if each.is_users and not each.read_only]:
            self._run_now(env, "harness.storage.check.check_storages", storages=users)

    def _write_damaged_data_again(self) -> None:
        """Removes the records of damaged data and restarts Snakemake, which has planned already."""
        jobs = [job for job in self._workflow.dag.needrun_jobs() if job.rule.name in _RULES_ON_DATA]
        read = {Path(path) for job in jobs for path in job.input if path.endswith(_RECORDS_OF_DATA)}
        read -= {Path(path) for job in self._workflow.dag.needrun_jobs() for path in job.output}
        needed = [
            {"record": path, "storage": self._storage_of(path)}
            for path in sorted(read | set(_marked_as_damaged()))
            if path.exists()
        ]
        if needed and jobs:
            damage = self._run_now(
                jobs[0].conda_env, "harness.storage.damage.forget_damaged", needed=needed
            )
            for line in damage.splitlines():
                print(f"loaderbench: {line}", file=sys.stderr, flush=True)
            if damage:
                self._workflow.persistence.unlock()
                os.chdir(self._workflow.workdir_init)
                os.execv(sys.executable, sys.orig_argv)

    def _storage_of(self, record: Path) -> Storage:
        return self._plan.storage(record.parts[2] if record.name == "stage.json" else "local")

    def _run_now(self, env: Any, stage: str, **arguments: Any) -> str:
        python = f"{env.address}/bin/python" if env else self._entry[0]
        command = [python, *self._entry[1:], self.jobs.order(stage, **arguments)]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise UserError(done.stderr.strip().removeprefix("loaderbench: "))
        return done.stdout

    def print_ranking(self) -> None:
        self._progress.clear()
        if any(job.rule.name == "report" for job in self._workflow.dag.finished_jobs):
            print_results()

    def print_failures(self) -> None:
        self._progress.clear()
        causes = self._failures.causes() or [
            f"The cause is above, or in {Path('.snakemake/log').resolve()}."
        ]
        kept = "What finished is kept, and the same command carries on."
        print(f"loaderbench: the run stopped early. {kept}", *causes, sep="\n  ", file=sys.stderr)
