"""Measures one storage without a loader."""

from loaderbench.job import run_job
from loaderbench.storage.probe import probe_storage

if __name__ == "__main__":
    run_job(probe_storage)
