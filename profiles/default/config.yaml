software-deployment-method: conda
conda-prefix: ~/.cache/loaderbench/envs
keep-going: true
rerun-incomplete: true
# A killed run would leave this lock behind; process/janitor.py holds one in its place.
nolock: true
# Takes jobs strictly by priority, which is what interleaves the repetitions.
scheduler: greedy
