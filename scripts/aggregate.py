"""Turns the records of a run into its tables."""

from loaderbench.analysis.aggregate import aggregate
from loaderbench.job import run_job

if __name__ == "__main__":
    run_job(aggregate)
