rule embed_images:
    """Embed a data set's images with one encoder."""
    input:
        images=rules.index_images.output.images,
        shards=shards_of(SHARDS.embeddings),
    output:
        embeddings="results/{dataset}/embeddings/{encoder}.parquet",
    log:
        "logs/{dataset}/embed_images_{encoder}.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=GPU_UNLESS_SHARDED,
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
        shards=shards_of(SHARDS.audited),
    output:
        embeddings="results/{dataset}/{classifier}/embeddings.parquet",
    log:
        "logs/{dataset}/{classifier}/embed_audited_images.log",
    params:
        encoder=literal(settings.encoders[settings.scoring.clip]),
        embed="all",
        runtime=RUNTIME,
        stamp=encoder_stamp(settings.scoring.clip),
