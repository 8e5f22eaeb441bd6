rule extract_keywords:
    """Run YAKE on the captions of each class's errors."""
    input:
        predictions=PREDICTIONS,
        captions=rules.caption_images.output.captions,
    output:
        candidates="results/{dataset}/{classifier}/candidates.parquet",
    log:
        "logs/{dataset}/{classifier}/extract_keywords.log",
    conda:
        "../envs/b2t.yaml"
    params:
        keywords=settings.keywords.params(),
    script:
        "../workflow/scripts/extract_keywords.py"


rule score_keywords:
    """Score and test each keyword against the errors, and fold those that hold into findings."""
    input:
        candidates=rules.extract_keywords.output.candidates,
        predictions=PREDICTIONS,
        captions=rules.caption_images.output.captions,
        embeddings=rules.embed_audited_images.output.embeddings,
    output:
        keywords="results/{dataset}/{classifier}/keywords.parquet",
        pooled_keywords="results/{dataset}/{classifier}/pooled_keywords.parquet",
        classes="results/{dataset}/{classifier}/classes.parquet",
        findings="results/{dataset}/{classifier}/findings.parquet",
        evidence="results/{dataset}/{classifier}/evidence.parquet",
    log:
        "logs/{dataset}/{classifier}/score_keywords.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        scoring=settings.scoring.params(),
        keywords=settings.keywords.params(),
        scoring_clip=literal(settings.encoders[settings.scoring.clip]),
        class_names=lambda wildcards: dataset_of(wildcards).class_names,
        runtime=RUNTIME,
    script:
        "../workflow/scripts/score_keywords.py"
