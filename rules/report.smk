rule aggregate:
    input:
        outline.records,
        script=script("aggregate.py"),
    output:
        tables="results/tables.json",
        csv=expand("results/{name}.csv", name=["summary", "trials", "ingestion"]),
        ranking="results/ranking.txt",
    log:
        "results/logs/aggregate.log",
    conda:
        "../envs/report.yaml"
    params:
        outline=outline.digest,
        code=code_of("aggregate.py"),
    shell:
        "python -Es {input.script:q} --output {output.tables:q} 2>&1 | tee {log:q}"


rule report:
    input:
        script=script("render_report.py"),
        tables="results/tables.json",
        csv=rules.aggregate.output.csv,
    output:
        report("results/report.html"),
    log:
        "results/logs/report.log",
    conda:
        "../envs/report.yaml"
    params:
        code=report_code(),
    shell:
        "python -Es {input.script:q} --tables {input.tables:q} --output {output:q}"
        " 2>&1 | tee {log:q}"
