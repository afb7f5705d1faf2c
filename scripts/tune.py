"""Searches for the fastest loader and settings."""

from loaderbench.job import run_job
from loaderbench.tune.run import tune

if __name__ == "__main__":
    run_job(tune)
