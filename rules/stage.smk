# The storage `local` needs no job: its trials read the files where ingestion wrote them.
rule stage:
    input:
        "results/formats/{dataset}/{format}/ingest.json",
    output:
        "results/staged/{storage}/{dataset}/{format}/stage.json",
    log:
        "results/logs/staged/{storage}/{dataset}/{format}.log",
    conda:
        jobs.conda("harness")
    resources:
        machine=1,
        command=this_run.command,
    params:
        order=jobs.stage,
    shell:
        JOB


# A storage's speed with no loader. Timed, so it holds every core.
rule probe:
    output:
        "results/probes/{storage}.json",
    log:
        "results/logs/probes/{storage}.log",
    conda:
        jobs.conda("harness")
    threads: workflow.cores
    resources:
        machine=WHOLE_MACHINE,
        command=this_run.command,
    params:
        order=jobs.storage_speed,
    shell:
        JOB


# Runs only when named: ./run remove_uploads
rule remove_uploads:
    log:
        "results/logs/remove_uploads.log",
    conda:
        jobs.conda("harness")
    resources:
        machine=1,
        command=this_run.command,
    params:
        order=jobs.order("harness.storage.ledger.remove_uploads"),
    shell:
        JOB
