localrules:
    provide_dataset,


# A checkpoint, so that index_images fingerprints the folder again once it is filled.
checkpoint provide_dataset:
    """Download or draw a data set that is not in resources/ yet."""
    output:
        marker=PROVIDED,
    log:
        "logs/{dataset}/provide_dataset.log",
    conda:
        "../envs/b2t.yaml"
    params:
        download=lambda wildcards: dataset_of(wildcards).params("download")["download"],
    script:
        "../workflow/scripts/provide_dataset.py"


rule index_images:
    """List a data set's images. Everything else follows from this, so it watches b2t's code too."""
    input:
        provided_marker,
    output:
        images="results/{dataset}/images.parquet",
    log:
        "logs/{dataset}/index_images.log",
    conda:
        "../envs/b2t.yaml"
    params:
        source=lambda wildcards: dataset_of(wildcards).images.params(),
        seed=settings.seed,
        stamp=lambda wildcards: (
            freshness.source_stamp(dataset_of(wildcards).images),
            freshness.code_stamp(),
        ),
    script:
        "../workflow/scripts/index_images.py"


use rule index_images as index_training_images with:
    input:
        rules.index_images.output.images,
    output:
        images="results/{dataset}/training_images.parquet",
    log:
        "logs/{dataset}/index_training_images.log",
    params:
        source=lambda wildcards: dataset_of(wildcards).training_images.params(),
        seed=settings.seed,
        stamp=lambda wildcards: freshness.source_stamp(dataset_of(wildcards).training_images),
