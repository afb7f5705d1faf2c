# Timed, so it holds every core. The supervisor runs here and the loader in the env of `input.env`.
rule trial:
    input:
        unpack(plan.trial_inputs),
        script=script("run_trial.py"),
    output:
        "results/trials/{trial}/{repetition}.json",
    log:
        "results/logs/trials/{trial}/{repetition}.log",
    priority: plan.turn
    conda:
        "../envs/harness.yaml"
    threads: workflow.cores
    resources:
        limits=plan.limits,
    params:
        spec=plan.trial_spec,
    shell:
        "python -Es {input.script:q} --spec {params.spec:q} --limits {resources.limits:q}"
        " --manifest {input.manifest:q} --selection {input.selection:q} --env {input.env:q}"
        " --ingested {input.ingested:q} --staged {input.staged:q} --log {log:q} --output {output:q}"


# The search, then its finalists' trials. Its journal is no output, so that it outlives a failure.
rule tune:
    input:
        tuning.inputs,
        script=script("tune.py"),
    output:
        "results/tuning/{experiment}/{dataset}/{storage}/tuning.json",
    log:
        "results/logs/tuning/{experiment}/{dataset}/{storage}.log",
    conda:
        "../envs/harness.yaml"
    threads: workflow.cores
    resources:
        limits=plan.limits,
    params:
        spec=tuning.spec,
    shell:
        "python -Esu {input.script:q} --spec {params.spec:q} --limits {resources.limits:q}"
        " --output {output:q} 2>&1 | tee {log:q}"
