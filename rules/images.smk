localrules:
    provide_dataset,


# A checkpoint, so that index_images fingerprints the folder again once it is filled.
checkpoint provide_dataset:
    """Download or draw a data set that is not in resources/ yet."""
    output:
        marker=PROVIDED,
    log:
        "logs/{folder}/provide_dataset.log",
    conda:
        "../envs/b2t.yaml"
    params:
        download=lambda wildcards: PROVIDERS[wildcards.folder].params("download")["download"],
    script:
        "../workflow/scripts/provide_dataset.py"


rule index_images:
    """List a data set's images. Everything else follows from this, so it watches b2t's code too."""
    input:
        provided_marker,
        downloaded_models,
    output:
        images="results/{dataset}/images.parquet",
        skipped="results/{dataset}/skipped.parquet",
        skipped_csv="results/{dataset}/skipped.csv",
    log:
        "logs/{dataset}/index_images.log",
    conda:
        "../envs/b2t.yaml"
    params:
        source=lambda wildcards: dataset_of(wildcards).images.params(),
        shift=lambda wildcards: dataset_of(wildcards).clean
        and dataset_of(wildcards).params("clean", "shift_share"),
        seed=settings.seed,
        runtime=RUNTIME,
        stamp=lambda wildcards: (
            freshness.source_stamp(dataset_of(wildcards).images),
            dataset_of(wildcards).clean and freshness.source_stamp(dataset_of(wildcards).clean),
            freshness.code_stamp(),
        ),
    script:
        "../workflow/scripts/index_images.py"


use rule index_images as index_training_images with:
    input:
        rules.index_images.output.images,
    output:
        images="results/{dataset}/training_images.parquet",
        skipped="results/{dataset}/skipped_training.parquet",
        skipped_csv="results/{dataset}/skipped_training.csv",
    log:
        "logs/{dataset}/index_training_images.log",
    params:
        source=lambda wildcards: dataset_of(wildcards).training_images.params(),
        shift=None,
        seed=settings.seed,
        runtime=RUNTIME,
        stamp=lambda wildcards: freshness.source_stamp(dataset_of(wildcards).training_images),
