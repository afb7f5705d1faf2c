# A Snakefile of its own, which `convert` runs in its working folder for a format of shards.
rule all:
    input:
        config["outputs"],


# Looks at a part of the source, or writes, verifies and uploads a group of shards.
rule convert_part:
    input:
        "{part}.plan",
    output:
        "{part}.done",
    log:
        "{part}.out",
    resources:
        mem_mb=2000,
        slurm_extra="",  # it is not timed, so it needs no node to itself
    params:
        command=config["command"],
    shell:
        "{params.command:q} --output {output:q} > {log:q} 2>&1"
