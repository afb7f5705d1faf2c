"""Records a conda env's place and versions. Runs inside that env."""

from loaderbench.environment import describe_environment
from loaderbench.job import run_job

if __name__ == "__main__":
    run_job(describe_environment)
