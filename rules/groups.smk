rule define_contexts:
    """Turn the findings into contexts, unless the config names them."""
    input:
        predictions=PREDICTIONS,
        findings=rules.score_keywords.output.findings,
    output:
        contexts="results/{dataset}/{classifier}/contexts.parquet",
    log:
        "logs/{dataset}/{classifier}/define_contexts.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        **GROUP_PARAMS,
        contexts=lambda wildcards: dataset_of(wildcards).params("contexts")["contexts"],
    script:
        "../workflow/scripts/define_contexts.py"


rule infer_groups:
    """Assign each training and validation image to its contexts."""
    input:
        images=rules.index_images.output.images,
        contexts=default_classifier(rules.define_contexts.output.contexts),
        embeddings=embeddings_by(settings.zero_shot.clip),
    output:
        groups="results/{dataset}/groups.parquet",
    log:
        "logs/{dataset}/infer_groups.log",
    conda:
        "../envs/b2t.yaml"
    params:
        **GROUP_PARAMS,
    script:
        "../workflow/scripts/infer_groups.py"


rule evaluate_groups:
    """Table 6: who is in a minority, by each method, against the true groups."""
    input:
        images=rules.index_images.output.images,
        contexts=default_classifier(rules.define_contexts.output.contexts),
        embeddings=embeddings_by(settings.zero_shot.clip),
        groups=rules.infer_groups.output.groups,
        features=erm_features,
    output:
        table6="results/{dataset}/table6.parquet",
        table6_csv="results/{dataset}/table6.csv",
    log:
        "logs/{dataset}/evaluate_groups.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        **GROUP_PARAMS,
        paper=lambda wildcards: dataset_of(wildcards).paper.params(),
        training=settings.training.params("inverse_penalty"),
        seed=settings.seed,
    script:
        "../workflow/scripts/evaluate_groups.py"


rule plot_minority_curves:
    """Figure 5: ROC curves of finding each class's minority in the test split."""
    input:
        images=rules.index_images.output.images,
        contexts=default_classifier(rules.define_contexts.output.contexts),
        embeddings=embeddings_by(settings.zero_shot.clip),
        predictions=default_classifier(PREDICTIONS),
        features=erm_features,
    output:
        figure="results/{dataset}/figure5.png",
        curves="results/{dataset}/figure5.parquet",
        curves_csv="results/{dataset}/figure5.csv",
    log:
        "logs/{dataset}/plot_minority_curves.log",
    conda:
        "../envs/b2t.yaml"
    params:
        **GROUP_PARAMS,
        training=settings.training.params("inverse_penalty"),
        seed=settings.seed,
    script:
        "../workflow/scripts/plot_minority_curves.py"
