"""Tries the user's storages."""

from loaderbench.job import run_job
from loaderbench.storage.check import check_storages

if __name__ == "__main__":
    run_job(check_storages)
