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


rule select_classes:
    input:
        script=script("select_classes.py"),
        manifest="results/datasets/{dataset}/manifest.json",
    output:
        "results/datasets/{dataset}/classes-{selection}.json",
    log:
        "results/logs/datasets/{dataset}/classes-{selection}.log",
    conda:
        "../envs/harness.yaml"
    params:
        spec=plan.selection_spec,
    shell:
        "python -Es {input.script:q} --spec {params.spec:q} --manifest {input.manifest:q}"
        " --output {output:q} 2>&1 | tee {log:q}"
