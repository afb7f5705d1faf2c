"""Puts one ingested format on one storage."""

from loaderbench.job import run_job
from loaderbench.storage.stage import stage

if __name__ == "__main__":
    run_job(stage)
