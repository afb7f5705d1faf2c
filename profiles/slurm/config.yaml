executor: slurm
jobs: 100
latency-wait: 60
default-resources:
  # No other job on a timed job's node, and all of its memory.
  slurm_extra: "'--exclusive --mem=0'"
  runtime: 1440
