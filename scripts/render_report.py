"""Turns a run's tables into its report."""

from loaderbench.job import run_job
from loaderbench.report.page import render_report

if __name__ == "__main__":
    run_job(render_report)
