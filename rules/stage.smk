# The storage `local` needs no job: its trials read the files where ingestion wrote them.
rule stage:
    input:
        script=script("stage.py"),
        ingested="results/formats/{dataset}/{format}/ingest.json",
    output:
        "results/staged/{storage}/{dataset}/{format}/stage.json",
    log:
        "results/logs/staged/{storage}/{dataset}/{format}.log",
    conda:
        "../envs/harness.yaml"
    params:
        spec=plan.stage_spec,
    shell:
        "python -Es {input.script:q} --spec {params.spec:q} --ingested {input.ingested:q}"
        " --output {output:q} 2>&1 | tee {log:q}"


# Timed, so it holds every core.
rule probe:
    input:
        script=script("probe.py"),
    output:
        "results/probes/{storage}.json",
    log:
        "results/logs/probes/{storage}.log",
    conda:
        "../envs/harness.yaml"
    threads: workflow.cores
    params:
        spec=plan.probe_spec,
    shell:
        "python -Es {input.script:q} --spec {params.spec:q} --output {output:q} 2>&1 | tee {log:q}"


# Runs only when named: ./run remove_uploads
rule remove_uploads:
    log:
        "results/logs/remove_uploads.log",
    conda:
        "../envs/harness.yaml"
    params:
        script=script("remove_uploads.py"),
    shell:
        "python -Es {params.script:q} 2>&1 | tee {log:q}"
