# Timed, so it holds every core. The limits are a resource, so that changing them reruns nothing.
rule ingest:
    input:
        script=script("ingest.py"),
        manifest="results/datasets/{dataset}/manifest.json",
        env=plan.format_env,
    output:
        "results/formats/{dataset}/{format}/ingest.json",
    log:
        "results/logs/formats/{dataset}/{format}.log",
    conda:
        "../envs/harness.yaml"
    threads: workflow.cores
    resources:
        limits=plan.limits,
    params:
        spec=plan.ingest_spec,
    shell:
        "python -Es {input.script:q} --spec {params.spec:q} --limits {resources.limits:q}"
        " --manifest {input.manifest:q} --env {input.env:q} --log {log:q} --output {output:q}"


# A repetition of the ingestion study, whose output is removed once it is checked.
use rule ingest as study_ingestion with:
    output:
        "results/ingestion/{dataset}/{format}/{mode}{raw_samples}/{repetition}.json",
    log:
        "results/logs/ingestion/{dataset}/{format}/{mode}{raw_samples}/{repetition}.log",
    priority: plan.turn
    params:
        spec=plan.study_spec,
