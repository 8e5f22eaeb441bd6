rule extract_features:
    """Embed every image with the audited classifier, up to its last layer."""
    input:
        images=rules.index_images.output.images,
    output:
        embeddings="results/{dataset}/{classifier}/features.parquet",
    log:
        "logs/{dataset}/{classifier}/extract_features.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        classifier=lambda wildcards: classifier_of(wildcards).params(),
        fallback=fallback_backbone,
        runtime=RUNTIME,
        stamp=lambda wildcards: freshness.classifier_stamp(classifier_of(wildcards)),
    script:
        "../workflow/scripts/extract_features.py"


rule evaluate_heads:
    """Table 7: last layers fitted on the training split and chosen with inferred groups."""
    input:
        unpack(backbone_features),
        images=rules.index_images.output.images,
        predictions=default_classifier(PREDICTIONS),
        groups=rules.infer_groups.output.groups,
    output:
        table="results/{dataset}/table7.parquet",
        table_csv="results/{dataset}/table7.csv",
    log:
        "logs/{dataset}/evaluate_heads.log",
    conda:
        "../envs/b2t.yaml"
    threads: 4
    params:
        training=settings.training.params(),
        seed=settings.seed,
    script:
        "../workflow/scripts/evaluate_heads.py"


rule select_training_images:
    """Check the images to refit on, before the next rule removes an earlier export."""
    input:
        images=training_images,
        predictions=PREDICTIONS,
    output:
        images="results/{dataset}/{classifier}/refit_images.parquet",
    log:
        "logs/{dataset}/{classifier}/select_training_images.log",
    conda:
        "../envs/b2t.yaml"
    script:
        "../workflow/scripts/select_training_images.py"


rule debias_classifier:
    """Refit the audited classifier's last layer, export it, and compare before and after."""
    input:
        images=rules.index_images.output.images,
        train=rules.select_training_images.output.images,
        predictions=PREDICTIONS,
        contexts=rules.define_contexts.output.contexts,
    output:
        model="results/{dataset}/{classifier}/debiased.safetensors",
        groups="results/{dataset}/{classifier}/groups.parquet",
        table="results/{dataset}/{classifier}/debiased.parquet",
        table_csv="results/{dataset}/{classifier}/debiased.csv",
    log:
        "logs/{dataset}/{classifier}/debias_classifier.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        **GROUP_PARAMS,
        classifier=lambda wildcards: classifier_of(wildcards).params(),
        training=settings.training.params(),
        seed=settings.seed,
    script:
        "../workflow/scripts/debias_classifier.py"
