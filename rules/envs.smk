# Snakemake builds each library's env for this rule. Supervisors start their children from its record.
rule describe_env:
    input:
        script=script("describe_env.py"),
    output:
        "results/envs/{env}.json",
    log:
        "results/logs/envs/{env}.log",
    conda:
        plan.env_file
    params:
        code=code_of("describe_env.py"),
    shell:
        "python -Es {input.script:q} --name {wildcards.env:q} --output {output:q}"
        " 2>&1 | tee {log:q}"
