software-deployment-method: conda
conda-prefix: ~/.cache/loaderbench/envs
keep-going: true
rerun-incomplete: true
# Takes jobs strictly by priority, which is what interleaves the repetitions.
scheduler: greedy
