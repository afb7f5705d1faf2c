"""Supervises one trial."""

from loaderbench.job import run_job
from loaderbench.trial.run import run_trial

if __name__ == "__main__":
    run_job(run_trial)
