PREDICTIONS = "results/{dataset}/{classifier}/predictions.parquet"


rule train_classifier:
    """Fit an ERM head on frozen features of the training split, and predict the audited images."""
    input:
        images=rules.index_images.output.images,
    output:
        predictions=PREDICTIONS,
    log:
        "logs/{dataset}/{classifier}/train_classifier.log",
    wildcard_constraints:
        classifier=one_of(name for name, entry in settings.classifiers.items() if entry.trained),
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        backbone=lambda wildcards: settings.encoders[classifier_of(wildcards).backbone],
        training=settings.training.params(),
        runtime=RUNTIME,
        stamp=lambda wildcards: encoder_stamp(classifier_of(wildcards).backbone),
    script:
        "../workflow/scripts/train_classifier.py"


rule import_predictions:
    """Check a user's predictions file against the images."""
    input:
        images=rules.index_images.output.images,
        skipped=rules.index_images.output.skipped,
    output:
        predictions=PREDICTIONS,
    log:
        "logs/{dataset}/{classifier}/import_predictions.log",
    wildcard_constraints:
        classifier=one_of(name for name, entry in settings.classifiers.items() if entry.predictions),
    conda:
        "../envs/b2t.yaml"
    params:
        classifier=lambda wildcards: classifier_of(wildcards).params("predictions"),
        source=lambda wildcards: dataset_of(wildcards).images.params(),
        stamp=lambda wildcards: freshness.classifier_stamp(classifier_of(wildcards)),
    script:
        "../workflow/scripts/import_predictions.py"


rule predict:
    """Run the user's model on the audited images."""
    input:
        images=rules.index_images.output.images,
    output:
        predictions=PREDICTIONS,
    log:
        "logs/{dataset}/{classifier}/predict.log",
    wildcard_constraints:
        classifier=one_of(name for name, entry in settings.classifiers.items() if entry.model),
    priority: 1  # Its classes may not match, which should show before any long work.
    conda:
        "../envs/b2t.yaml"
    threads: MODEL_THREADS
    resources:
        gpu=1,
        mem_mb=4000,
    params:
        classifier=lambda wildcards: classifier_of(wildcards).params(),
        class_names=lambda wildcards: dataset_of(wildcards).class_names,
        runtime=RUNTIME,
        stamp=lambda wildcards: freshness.classifier_stamp(classifier_of(wildcards)),
    script:
        "../workflow/scripts/predict.py"
