"""Measures how fast this machine can decode a dataset."""

from loaderbench.job import run_job
from loaderbench.reference.decode import decode_alone

if __name__ == "__main__":
    run_job(decode_alone)
