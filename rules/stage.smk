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
