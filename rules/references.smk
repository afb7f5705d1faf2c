# What the machine allows without a loader. Timed, so they hold every core.
rule decode_alone:
    input:
        script=script("decode_alone.py"),
        manifest="results/datasets/{dataset}/manifest.json",
    output:
        "results/references/{dataset}/decode/{repetition}.json",
    log:
        "results/logs/references/{dataset}/decode/{repetition}.log",
    priority: plan.turn
    conda:
        "../envs/harness.yaml"
    threads: workflow.cores
    params:
        spec=plan.decode_spec,
    shell:
        "python -Es {input.script:q} --spec {params.spec:q} --manifest {input.manifest:q}"
        " --output {output:q} 2>&1 | tee {log:q}"


rule read_alone:
    input:
        script=script("read_alone.py"),
        ingested="results/formats/{dataset}/{format}/ingest.json",
        staged=plan.staged_format,
    output:
        "results/references/{dataset}/read/{storage}/{format}.json",
    log:
        "results/logs/references/{dataset}/read/{storage}/{format}.log",
    conda:
        "../envs/harness.yaml"
    threads: workflow.cores
    params:
        spec=plan.read_spec,
    shell:
        "python -Es {input.script:q} --spec {params.spec:q} --ingested {input.ingested:q}"
        " --staged {input.staged:q} --output {output:q} 2>&1 | tee {log:q}"
