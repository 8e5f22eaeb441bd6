rule caption_images:
    """Caption a sample of the errors and of the correct images, unless captions came with the predictions."""
    input:
        predictions=PREDICTIONS,
        shards=shards_of(SHARDS.captions),
    output:
        captions="results/{dataset}/{classifier}/captions.parquet",
    log:
        "logs/{dataset}/{classifier}/caption_images.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=GPU_UNLESS_SHARDED,
        mem_mb=16000,
    params:
        captioning=settings.captioning.params(),
        scope=lambda wildcards: dataset_of(wildcards).params("hardest_classes", "quick"),
        seed=settings.seed,
        runtime=RUNTIME,
        stamp=freshness.model_stamp(*captioning_models(settings.captioning)),
    script:
        "../workflow/scripts/caption_images.py"
