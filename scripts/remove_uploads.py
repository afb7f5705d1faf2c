"""Removes what this folder's runs put on the user's storages."""

from loaderbench.job import run_job
from loaderbench.storage.ledger import remove_uploads

if __name__ == "__main__":
    run_job(remove_uploads)
