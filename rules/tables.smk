rule list_keywords:
    """Tables 14 to 19: the caption keywords of each class, the hardest class first."""
    input:
        keywords=default_classifier(rules.score_keywords.output.keywords),
        pooled=default_classifier(rules.score_keywords.output.pooled_keywords),
        predictions=default_classifier(PREDICTIONS),
    output:
        lists="results/{dataset}/keyword_lists.parquet",
        lists_csv="results/{dataset}/keyword_lists.csv",
    log:
        "logs/{dataset}/list_keywords.log",
    conda:
        "../envs/b2t.yaml"
    params:
        class_names=lambda wildcards: dataset_of(wildcards).class_names,
    script:
        "../workflow/scripts/list_keywords.py"


rule compare_captioners:
    """Table 8: which captioner found which keyword."""
    input:
        lists=rules.list_keywords.output.lists,
        candidates=default_classifier(rules.extract_keywords.output.candidates),
        captions=default_classifier(rules.caption_images.output.captions),
    output:
        table8="results/{dataset}/table8.parquet",
        table8_csv="results/{dataset}/table8.csv",
    log:
        "logs/{dataset}/compare_captioners.log",
    conda:
        "../envs/b2t.yaml"
    script:
        "../workflow/scripts/compare_captioners.py"


rule compare_templates:
    """Table 9: the CLIP scores in other templates."""
    input:
        lists=rules.list_keywords.output.lists,
        predictions=default_classifier(PREDICTIONS),
        embeddings=default_classifier(rules.embed_audited_images.output.embeddings),
    output:
        table9="results/{dataset}/table9.parquet",
        table9_csv="results/{dataset}/table9.csv",
    log:
        "logs/{dataset}/compare_templates.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        templates=lambda wildcards: dataset_of(wildcards).score_templates,
        scoring_clip=literal(settings.encoders[settings.scoring.clip]),
        runtime=RUNTIME,
    script:
        "../workflow/scripts/compare_templates.py"


rule evaluate_by_group:
    """The audited classifier's accuracy in each true group, such as Dollar Street's incomes."""
    input:
        images=rules.index_images.output.images,
        predictions=default_classifier(PREDICTIONS),
    output:
        by_group="results/{dataset}/accuracy_by_group.parquet",
        by_group_csv="results/{dataset}/accuracy_by_group.csv",
    log:
        "logs/{dataset}/evaluate_by_group.log",
    conda:
        "../envs/b2t.yaml"
    script:
        "../workflow/scripts/evaluate_by_group.py"
