localrules:
    provide_dataset,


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
