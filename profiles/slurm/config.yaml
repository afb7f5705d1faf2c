executor: slurm
jobs: 100
latency-wait: 60
default-resources:
  slurm_extra: "'--exclusive'"  # no other job on a timed job's node
  mem_mb: 0  # the cluster's default, and not Snakemake's guess from the size of the inputs
  runtime: 1440
