"""Stands in for the measured process when a trial has ranks. Runs inside the library's env."""

from loaderbench.process.channel import serve
from loaderbench.trial.launch import launch_ranks

if __name__ == "__main__":
    serve(launch_ranks)
