rule embed_images:
    """Embed a data set's images with one encoder."""
    input:
        images=rules.index_images.output.images,
    output:
        embeddings="results/{dataset}/embeddings/{encoder}.parquet",
    log:
        "logs/{dataset}/embed_images_{encoder}.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        encoder=lambda wildcards: settings.encoders[wildcards.encoder],
        embed=lambda wildcards: dataset_of(wildcards).embed,
        runtime=RUNTIME,
        stamp=lambda wildcards: encoder_stamp(wildcards.encoder),
    script:
        "../workflow/scripts/embed_images.py"


use rule embed_images as embed_audited_images with:
    input:
        images="results/{dataset}/{classifier}/predictions.parquet",
    output:
        embeddings="results/{dataset}/{classifier}/embeddings.parquet",
    log:
        "logs/{dataset}/{classifier}/embed_audited_images.log",
    params:
        encoder=settings.encoders[settings.scoring.clip],
        embed="all",
        runtime=RUNTIME,
        stamp=encoder_stamp(settings.scoring.clip),
