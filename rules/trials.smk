# Timed, so it holds every core. The runner is here, and the loader in the env that its input names.
rule trial:
    input:
        jobs.trial_inputs,
    output:
        "results/trials/{trial}/{repetition}.json",
    log:
        "results/logs/trials/{trial}/{repetition}.log",
    priority: jobs.priority
    conda:
        jobs.conda("harness")
    threads: workflow.cores
    resources:
        command=this_run.command,
    params:
        order=jobs.trial,
    shell:
        JOB


# The search, then its finalists' trials. Its journal is no output, so that it outlives a failure.
rule tune:
    input:
        jobs.tune_inputs,
    output:
        "results/tuning/{tuning}/tuning.json",
    log:
        "results/logs/tuning/{tuning}.log",
    conda:
        jobs.conda("harness")
    threads: workflow.cores
    resources:
        command=this_run.command,
    params:
        order=jobs.tune,
    shell:
        JOB
