# Run it with the cores of one node: LOADERBENCH_CORES=64 ./run --profile slurm --cores 64
# For a partition, an account or GPUs, copy this folder and give your copy's path. Without
# accounting, add `--slurm-status-command squeue --slurm-no-account`. The installed package needs
# the extra `loaderbench[slurm]`, and bare `snakemake` its Slurm plugin.
#
# The working folder, loaderbench and its cache must lie on a shared filesystem, which the storage
# `local` then measures. Timed jobs run one at a time, since they share it. Keep to one kind of
# node, and use `scancel` if Snakemake is killed. We have run this only on a one-node Slurm 22.05.
executor: slurm
jobs: 100
latency-wait: 60
retries: 1  # for a step that Slurm fails because a loader in it ran out of memory
default-resources:
  slurm_extra: "'--exclusive'"  # no other job on a timed job's node
  mem_mb: 0  # no guess from the inputs' size; the workflow then asks for the node's whole memory
  runtime: 1440
