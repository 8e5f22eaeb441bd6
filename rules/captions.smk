rule caption_images:
    """Caption the errors and a sample of the correct images, unless captions came with the predictions."""
    input:
        predictions=PREDICTIONS,
    output:
        captions="results/{dataset}/{classifier}/captions.parquet",
    log:
        "logs/{dataset}/{classifier}/caption_images.log",
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        captioning=settings.captioning.params(),
        seed=settings.seed,
        runtime=RUNTIME,
        stamp=freshness.model_stamp(settings.captioning.model),
    script:
        "../workflow/scripts/caption_images.py"
