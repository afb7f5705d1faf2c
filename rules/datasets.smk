rule prepare_dataset:
    input:
        script=script("prepare_dataset.py"),
    output:
        "results/datasets/{dataset}/manifest.json",
    log:
        "results/logs/datasets/{dataset}.log",
    conda:
        "../envs/harness.yaml"
    threads: workflow.cores
    params:
        spec=plan.dataset_spec,
    shell:
        "python -Es {input.script:q} --spec {params.spec:q} --cores {threads}"
        " --output {output:q} 2>&1 | tee {log:q}"
