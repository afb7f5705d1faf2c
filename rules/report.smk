rule aggregate:
    input:
        jobs.records,
    output:
        tables="results/tables.json",
        csv=expand("results/{name}.csv", name=["summary", "trials", "ingestion"]),
        ranking="results/ranking.txt",
        answer="results/answer.txt",
    log:
        "results/logs/aggregate.log",
    conda:
        jobs.conda("report")
    resources:
        command=this_run.command,
    params:
        order=jobs.aggregate(),
    shell:
        JOB


rule report:
    input:
        "results/tables.json",
        rules.aggregate.output.csv,
    output:
        report("results/report.html"),
    log:
        "results/logs/report.log",
    conda:
        jobs.conda("report")
    resources:
        command=this_run.command,
    params:
        order=jobs.report(),
    shell:
        JOB
