"""Checks an experiment's `classes` against a prepared dataset."""

from loaderbench.datasets.class_filter import select_classes
from loaderbench.job import run_job

if __name__ == "__main__":
    run_job(select_classes)
