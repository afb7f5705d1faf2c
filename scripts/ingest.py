"""Supervises the ingestion of one dataset into one format."""

from loaderbench.ingest.run import ingest
from loaderbench.job import run_job

if __name__ == "__main__":
    run_job(ingest)
