"""Prepares one dataset."""

from loaderbench.datasets.prepare import prepare_dataset
from loaderbench.job import run_job

if __name__ == "__main__":
    run_job(prepare_dataset)
