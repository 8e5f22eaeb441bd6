rule finetune:
    """Train the whole network once, with one setting of the sweep. It resumes from the store."""
    input:
        images=rules.index_images.output.images,
        predictions=default_classifier(PREDICTIONS),
        groups=rules.infer_groups.output.groups,
    output:
        run="results/{dataset}/finetuned/{method}-{step}-{seed}.parquet",
    log:
        "logs/{dataset}/finetune_{method}-{step}-{seed}.log",
    wildcard_constraints:
        method="erm|gdro_b2t",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=16000,
        runtime=720,
    params:
        finetuning=settings.finetuning.params(),
        backbone=literal(settings.encoders[settings.finetuning.backbone]),
        runtime=RUNTIME,
        stamp=encoder_stamp(settings.finetuning.backbone),
    script:
        "../workflow/scripts/finetune.py"


rule evaluate_finetuning:
    """Table 7 with fine-tuned networks: each method's best setting on validation."""
    input:
        images=rules.index_images.output.images,
        runs=sweep_runs,
    output:
        table="results/{dataset}/table7_finetuned.parquet",
        table_csv="results/{dataset}/table7_finetuned.csv",
    log:
        "logs/{dataset}/evaluate_finetuning.log",
    conda:
        "../envs/b2t.yaml"
    params:
        seed=settings.seed,
    script:
        "../workflow/scripts/evaluate_finetuning.py"
