"""Supervises a trial's ranks on another node, for the first node."""

from loaderbench.job import run_job
from loaderbench.trial.cluster import serve_node

if __name__ == "__main__":
    run_job(serve_node)
