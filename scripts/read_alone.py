"""Measures how fast one storage gives one format."""

from loaderbench.job import run_job
from loaderbench.reference.read import read_alone

if __name__ == "__main__":
    run_job(read_alone)
