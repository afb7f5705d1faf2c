"""Cleans up when a run ends. Runs in Snakemake's Python."""

from loaderbench.job import run_job
from loaderbench.process.janitor import clean_up_after

if __name__ == "__main__":
    run_job(clean_up_after)
